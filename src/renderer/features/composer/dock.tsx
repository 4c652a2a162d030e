import { type ReactNode, useState } from 'react';
import { focusOn } from '../../core/focus.ts';
import styles from './composer.module.css';

/** A composer's frame. Once it has the focus it stays, whatever becomes of the task, until the owner leaves it. */
export function Dock({ isNeeded, children }: { isNeeded: boolean; children: ReactNode }): ReactNode {
  const [isInUse, setInUse] = useState(false);
  if (!isNeeded && !isInUse) return null;
  return (
    <div
      className={styles.dock}
      data-writing
      data-in-use={isInUse || undefined}
      role="presentation"
      onFocus={() => setInUse(true)}
      onBlur={({ currentTarget, relatedTarget: next }) => {
        // Switching to another program, or opening a menu or a dialog, is not leaving.
        if (next && !currentTarget.contains(next) && !next.closest('[role=menu], [role=dialog]'))
          setInUse(false);
      }}
      onMouseUp={({ currentTarget, target }) => {
        if (!(target instanceof Element) || !currentTarget.contains(target)) return;
        const hasSelected = target.closest('section') && !getSelection()?.isCollapsed;
        // A click on a label focuses its input after this event, so the text waits for its turn.
        if (!hasSelected && !target.closest('textarea, button, [role=link]'))
          setTimeout(() => focusOn('composer'));
      }}
    >
      {children}
    </div>
  );
}
