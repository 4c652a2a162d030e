import type { ReactNode } from 'react';
import { useView } from '../../core/ui-controller.ts';
import type { Row } from '../../core/view.ts';
import { CommandButton } from '../../ui/button.tsx';
import { Inline } from '../../ui/layout.tsx';
import styles from './thread.module.css';

/** The buttons shown instead of the composer until a request is approved. */
export function Decision({ row }: { row: Row }): ReactNode {
  const { checked } = useView();
  // While rows are ticked, the shortcuts act on them and the bulk bar has the buttons.
  if (checked.size > 0) return null;
  const all = row.ids.length > 1 ? ` all ${row.ids.length.toLocaleString()}` : '';
  return (
    <div className={styles.decision}>
      <p>
        {all ? `${row.ids.length.toLocaleString()} requests are nearly the same as this one. ` : ''}
        No local agent sees a request until you approve it.
      </p>
      <Inline end>
        <CommandButton command="task.trust" variant="quiet">
          Trust sender
        </CommandButton>
        <CommandButton command="task.decline" showsKeys>{`Decline${all}`}</CommandButton>
        <CommandButton command="task.approve" variant="primary" showsKeys>{`Approve${all}`}</CommandButton>
      </Inline>
    </div>
  );
}
