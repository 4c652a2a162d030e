// How a task's labels and priority are drawn.
import { ChevronsDown, ChevronsUp, Equal, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Priority } from '../../../contract/priorities.ts';
import { classes } from '../../ui/classes.ts';
import styles from './labels.module.css';

export const PRIORITY_MARKS: Record<Priority, { name: string; icon: LucideIcon }> = {
  high: { name: 'High', icon: ChevronsUp },
  normal: { name: 'Normal', icon: Equal },
  low: { name: 'Low', icon: ChevronsDown },
};

export function PriorityMark({ priority }: { priority: Priority }): ReactNode {
  if (priority === 'normal') return null;
  const { name, icon: Icon } = PRIORITY_MARKS[priority];
  return (
    <Icon
      className={classes(priority === 'high' && styles.high)}
      role="img"
      aria-label={`${name} priority`}
    />
  );
}

/** A row has room for one label, and counts the rest. */
export function RowLabels({ labels }: { labels: string[] }): ReactNode {
  if (labels.length === 0) return null;
  return (
    <bdi className={styles.inRow} title={labels.join(', ')}>
      <span>{labels[0]}</span>
      {labels.length > 1 && `+${labels.length - 1}`}
    </bdi>
  );
}
