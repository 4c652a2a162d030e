import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Autocomplete, useFilter } from 'react-aria-components/Autocomplete';
import { Dialog } from 'react-aria-components/Dialog';
import { Menu, MenuItem, MenuTrigger, Popover } from 'react-aria-components/Menu';
import { Input, TextField } from 'react-aria-components/TextField';
import { type CommandId, COMMANDS } from '../core/commands.ts';
import { useSession } from '../core/session.ts';
import { useStore } from '../core/store.ts';
import { Sheet } from './dialog.tsx';
import { Keys } from './keys.tsx';
import styles from './picker.module.css';

export interface Choice {
  id: string;
  label: string;
  icon: LucideIcon;
  /** Shown at the end of the line. */
  detail?: ReactNode;
  run: () => void;
}

/** Those of the commands that apply now. */
export function useCommandChoices(ids: CommandId[]): Choice[] {
  const { commands } = useSession();
  const handlers = useStore(commands.handlers);
  return ids
    .filter((id) => handlers.has(id) && !COMMANDS[id].keysOnly)
    .map((id) => {
      const { label, icon, group } = COMMANDS[id];
      const words = group === 'go' ? `Go to ${label}` : label;
      return { id, label: words, icon, detail: <Keys command={id} />, run: () => commands.run(id) };
    });
}

const MOST_SHOWN = 80;

function ChoiceItem({ choice, onAction }: { choice: Choice; onAction: () => void }): ReactNode {
  return (
    <MenuItem id={choice.id} className={styles.item} textValue={choice.label} onAction={onAction}>
      <choice.icon />
      <bdi className={styles.label}>{choice.label}</bdi>
      <span className={styles.detail}>{choice.detail}</span>
    </MenuItem>
  );
}

interface PickerProps {
  title: string;
  choices: Choice[];
  /** Offered last, for whatever was typed. */
  fallback?: (typed: string) => Choice;
}

/** A list to choose from by typing: the palette, snooze times, filters and saved replies. */
export function Picker({ title, choices, fallback }: PickerProps): ReactNode {
  const session = useSession();
  const [typed, setTyped] = useState('');
  const filter = useFilter({ sensitivity: 'base' });
  const words = typed.split(/\s+/).filter(Boolean);
  const leads = (choice: Choice): number => Number(filter.startsWith(choice.label, typed.trim()));
  const shown = choices
    .filter((choice) => words.every((word) => filter.contains(choice.label, word)))
    .toSorted((a, b) => leads(b) - leads(a))
    .slice(0, MOST_SHOWN);
  if (fallback && words.length > 0) shown.push(fallback(typed.trim()));

  function choose(choice: Choice | undefined): void {
    if (!choice) return;
    session.close();
    // After the dialog has gone, so that the choice can move the focus.
    setTimeout(choice.run);
  }

  return (
    <Sheet>
      <Dialog className={styles.picker} aria-label={title}>
        <Autocomplete inputValue={typed} onInputChange={setTyped}>
          <TextField aria-label={title} autoFocus>
            <Input className={styles.input} placeholder={`${title}…`} spellCheck={false} />
          </TextField>
          <Menu
            className={styles.list}
            aria-label={title}
            autoFocus="first"
            renderEmptyState={() => <p className={styles.nothing}>Nothing matches</p>}
          >
            {shown.map((choice) => (
              <ChoiceItem key={choice.id} choice={choice} onAction={() => choose(choice)} />
            ))}
          </Menu>
        </Autocomplete>
      </Dialog>
    </Sheet>
  );
}

interface DropMenuProps {
  choices: Choice[];
  placement?: 'bottom end' | 'top start';
  /** The button that opens it. */
  children: ReactNode;
}

export function DropMenu({ choices, placement = 'bottom end', children }: DropMenuProps): ReactNode {
  return (
    <MenuTrigger>
      {children}
      <Popover className={styles.popover} placement={placement} offset={4}>
        <Menu className={styles.list}>
          {choices.map((choice) => (
            <ChoiceItem key={choice.id} choice={choice} onAction={() => void setTimeout(choice.run)} />
          ))}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}
