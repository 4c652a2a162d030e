import { Fragment, type ReactNode } from 'react';
import { type CommandId, pressesOf } from '../core/commands.ts';
import styles from './keys.module.css';

function capOf(key: string): string {
  const isMac = window.intray.platform === 'darwin';
  const names: Record<string, string> = {
    $mod: isMac ? '⌘' : 'Ctrl',
    Shift: isMac ? '⇧' : 'Shift',
    Enter: isMac ? '↩' : 'Enter',
    Escape: 'Esc',
  };
  return names[key] ?? key.toUpperCase();
}

/** A command's shortcut as key caps. Screen readers skip them unless `spoken` is set. */
export function Keys({ command, spoken }: { command: CommandId; spoken?: boolean }): ReactNode {
  const presses = pressesOf(command);
  if (presses.length === 0) return null;
  return (
    <span className={styles.keys} aria-hidden={!spoken}>
      {presses.map((press, index) => (
        <Fragment key={press.join()}>
          {index > 0 && 'then'}
          {press.map((key) => (
            <kbd key={key}>{capOf(key)}</kbd>
          ))}
        </Fragment>
      ))}
    </span>
  );
}
