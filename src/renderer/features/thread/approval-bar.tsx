import type { ReactNode } from 'react';
import { useView } from '../../core/ui-controller.ts';
import type { Row } from '../../core/view.ts';
import { CommandButton } from '../../ui/button.tsx';
import { Inline } from '../../ui/layout.tsx';
import type { RowChange } from '../list/use-selection.ts';
import { Introduction } from '../requests/introduction.tsx';
import { CompareLookAlikes } from '../requests/look-alikes.tsx';
import styles from './thread.module.css';

/** The buttons for a task that is held from local agents. They stand below the thread, so they never scroll away. */
export function ApprovalBar({ row, file }: { row: Row; file: (rowChange: RowChange) => void }): ReactNode {
  const { checked } = useView();
  const { task, ids } = row;
  // While rows are ticked, the shortcuts act on them and the bulk bar has the buttons.
  if (checked.size > 0 || task.sending || task.bucket === 'done') return null;
  if (task.introduction) return <Introduction row={row} file={file} />;
  if (task.bucket !== 'requests')
    return (
      task.flagged && (
        <div className={styles.release}>
          <p>This task is held from your local agents until you release it.</p>
          <CommandButton command="task.approve" showsKeys>
            Release
          </CommandButton>
        </div>
      )
    );
  const all = ids.length > 1 ? ` all ${ids.length.toLocaleString()}` : '';
  return (
    <div className={styles.decision}>
      <p>
        {all && `This exact request came ${ids.length.toLocaleString()} times. `}
        No local agent sees a request until you approve it.
      </p>
      <CompareLookAlikes row={row} file={file} />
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
