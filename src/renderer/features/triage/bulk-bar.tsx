import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSession, useView } from '../../core/session.ts';
import { CommandButton, IconButton } from '../../ui/button.tsx';
import styles from './bulk-bar.module.css';

export function BulkBar(): ReactNode {
  const session = useSession();
  const { checked, place } = useView();
  const count = [...checked.values()].reduce((sum, row) => sum + row.ids.length, 0);
  return (
    <div className={styles.bar} role="toolbar" aria-label="Selected tasks">
      <IconButton
        icon={X}
        label="Clear the selection"
        command="list.back"
        onPress={() => session.show({ checked: new Map() })}
      />
      <output>{count.toLocaleString()} selected</output>
      {place === 'requests' ? (
        <>
          <CommandButton command="task.approve" />
          <CommandButton command="task.decline" />
          <CommandButton command="task.declineWithReason" />
        </>
      ) : (
        <>
          <CommandButton command="task.archive" />
          <CommandButton command="task.snooze" />
          <CommandButton command="task.toggleUnread" />
          <CommandButton command="task.quarantine" />
        </>
      )}
      <CommandButton command="task.delete" />
    </div>
  );
}
