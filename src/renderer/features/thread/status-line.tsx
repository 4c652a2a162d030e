import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import styles from './entry.module.css';

/** A muted status line between messages. */
export function StatusLine({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }): ReactNode {
  return (
    <div className={styles.statusLine}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}
