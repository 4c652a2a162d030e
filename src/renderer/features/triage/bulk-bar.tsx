import { Ellipsis, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CommandId } from '../../core/commands.ts';
import { focusOn } from '../../core/focus.ts';
import { useIsPhone } from '../../core/viewport.ts';
import { useUi, useView } from '../../core/ui-controller.ts';
import { Button, CommandButton, IconButton } from '../../ui/button.tsx';
import { DropMenu, useCommandChoices } from '../../ui/picker.tsx';
import styles from './bulk-bar.module.css';

const BUTTONS: CommandId[] = [
  'task.replyToMany',
  'task.acknowledge',
  'task.archive',
  'task.snooze',
  'task.label',
];
const PHONE_BUTTONS: CommandId[] = ['task.archive', 'task.snooze', 'task.label'];
const MORE: CommandId[] = ['task.priority', 'task.toggleUnread', 'task.quarantine', 'task.delete'];

/** Takes the place of the list's heading while rows are ticked. */
export function BulkBar(): ReactNode {
  const ui = useUi();
  const { checked, route } = useView();
  const count = [...checked.values()].reduce((sum, row) => sum + row.ids.length, 0);
  const buttons = useIsPhone() ? PHONE_BUTTONS : BUTTONS;
  const more = useCommandChoices([...BUTTONS.filter((command) => !buttons.includes(command)), ...MORE]);
  function clear(): void {
    ui.show({ checked: new Map() });
    focusOn('list');
  }
  return (
    <div className={styles.bar} role="toolbar" aria-label="Selected tasks">
      <IconButton icon={X} label="Clear the selection" command="list.back" onPress={clear} />
      <output>{count.toLocaleString()} selected</output>
      {route === 'requests' ? (
        <>
          <CommandButton command="task.decline">Decline</CommandButton>
          <CommandButton command="task.approve">Approve</CommandButton>
        </>
      ) : (
        <>
          {buttons.map((command) => (
            <CommandButton key={command} command={command} />
          ))}
          <DropMenu choices={more}>
            <Button variant="quiet" icon={Ellipsis} aria-label="More for the selected tasks" />
          </DropMenu>
        </>
      )}
    </div>
  );
}
