import type { LucideIcon } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useState } from 'react';
import { Dialog } from 'react-aria-components/Dialog';
import { Menu, MenuItem, MenuTrigger, Popover } from 'react-aria-components/Menu';
import { fold } from '../../shared/words.ts';
import { type CommandId, COMMANDS } from '../core/commands.ts';
import { useUi } from '../core/ui-controller.ts';
import { useAtom } from '../core/atom.ts';
import { isTouch } from '../core/viewport.ts';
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

/** The given commands that are available now, as picker choices. */
export function useCommandChoices(ids: CommandId[]): Choice[] {
  const { commands } = useUi();
  const handlers = useAtom(commands.handlers);
  return ids
    .filter((id) => handlers.has(id) && !COMMANDS[id].keysOnly)
    .map((id) => {
      const { label, icon, group } = COMMANDS[id];
      const words = group === 'go' ? `Go to ${label}` : label;
      return { id, label: words, icon, detail: <Keys command={id} />, run: () => commands.run(id) };
    });
}

const MOST_SHOWN = 80;

const plain = (text: string): string => fold(text).trim();

/** The choices that contain every word of the input: the one that equals it, those that start with it, and the rest. */
function matching(choices: Choice[], inputText: string): [leading: Choice[], others: Choice[]] {
  const wanted = plain(inputText);
  const words = wanted.split(/\s+/);
  const rank = ({ label }: Choice): number =>
    Number(plain(label).startsWith(wanted)) + Number(plain(label) === wanted);
  const found = choices
    .filter((choice) => words.every((word) => plain(choice.label).includes(word)))
    .toSorted((a, b) => rank(b) - rank(a))
    .slice(0, MOST_SHOWN);
  return [found.filter((choice) => rank(choice) > 0), found.filter((choice) => rank(choice) === 0)];
}

function ChoiceLine({ choice }: { choice: Choice }): ReactNode {
  return (
    <>
      <choice.icon />
      <bdi className={styles.label}>{choice.label}</bdi>
      <span className={styles.detail}>{choice.detail}</span>
    </>
  );
}

interface PickerProps {
  title: string;
  choices: Choice[];
  /** Builds an extra, last choice from the input. */
  fallback?: (inputText: string) => Choice | undefined;
  /** Puts that choice before those that only contain the input, so that typing `paid` never chooses “unpaid”. */
  favorsTyped?: boolean;
  /** Shown when there is nothing to choose. */
  empty?: string;
}

/** A list to choose from by typing: the palette, snooze times, filters and saved replies. */
export function Picker({
  title,
  choices,
  fallback,
  favorsTyped,
  empty = 'Nothing matches',
}: PickerProps): ReactNode {
  const ui = useUi();
  const [inputText, setInputText] = useState('');
  const [active, setActive] = useState(0);
  const id = useId();
  const extra = inputText.trim() ? fallback?.(inputText.trim()) : undefined;
  const [leading, others] = matching(choices, inputText);
  const shown = (favorsTyped ? [...leading, extra, ...others] : [...leading, ...others, extra]).filter(
    (choice) => choice !== undefined,
  );

  function choose(choice: Choice | undefined): void {
    if (!choice) return;
    // Close the dialog first, so that the choice can move the focus.
    ui.close();
    choice.run();
  }

  function moveTo(index: number): void {
    setActive(index);
    document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: 'nearest' });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing) return;
    if (event.key === 'Enter') choose(shown[active]);
    else if (event.key === 'ArrowDown') moveTo((active + 1) % shown.length || 0);
    else if (event.key === 'ArrowUp') moveTo((active || shown.length) - 1);
    else return;
    event.preventDefault();
  }

  return (
    <Sheet>
      <Dialog className={styles.picker} aria-label={title}>
        <input
          className={styles.input}
          role="combobox"
          aria-label={title}
          aria-expanded={shown.length > 0}
          aria-controls={id}
          aria-activedescendant={shown[active] && `${id}-${active}`}
          placeholder={`${title}…`}
          spellCheck={false}
          // On a touch screen the keyboard would cover the choices.
          autoFocus={!isTouch()}
          value={inputText}
          onChange={({ target }) => {
            setInputText(target.value);
            moveTo(0);
          }}
          onKeyDown={onKeyDown}
        />
        <div
          id={id}
          className={styles.list}
          role="listbox"
          aria-label={title}
          tabIndex={-1}
          hidden={shown.length === 0}
        >
          {shown.map((choice, index) => (
            <div
              key={choice.id}
              id={`${id}-${index}`}
              className={styles.item}
              role="option"
              aria-selected={index === active}
              onMouseMove={() => setActive(index)}
              onClick={() => choose(choice)}
            >
              <ChoiceLine choice={choice} />
            </div>
          ))}
        </div>
        {shown.length === 0 && <output className={styles.nothing}>{empty}</output>}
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
  const [isOpen, setOpen] = useState(false);
  // A browser's Back may hide the button and leave its menu standing.
  useEffect(() => {
    const close = (): void => setOpen(false);
    if (isOpen) window.addEventListener('popstate', close);
    return () => window.removeEventListener('popstate', close);
  }, [isOpen]);
  return (
    <MenuTrigger isOpen={isOpen} onOpenChange={setOpen}>
      {children}
      <Popover className={styles.popover} placement={placement} offset={4}>
        <Menu className={styles.list}>
          {choices.map((choice) => (
            <MenuItem
              key={choice.id}
              className={styles.item}
              textValue={choice.label}
              onAction={() => void setTimeout(choice.run)}
            >
              <ChoiceLine choice={choice} />
            </MenuItem>
          ))}
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}
