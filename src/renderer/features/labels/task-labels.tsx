import { Tag } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { useUi } from '../../core/ui-controller.ts';
import { Button } from '../../ui/button.tsx';
import styles from './labels.module.css';
import { PRIORITY_MARKS } from './marks.tsx';

/** The open task's priority and labels, each of which opens its picker. */
export function TaskLabels({ task: { labels, priority } }: { task: TaskSummary }): ReactNode {
  const ui = useUi();
  if (labels.length === 0 && priority === 'normal') return null;
  const { name: priorityName, icon } = PRIORITY_MARKS[priority];
  function run(command: 'task.label' | 'task.priority'): void {
    // These buttons are about the open task, not the ticked ones.
    ui.show({ checked: new Map() });
    setTimeout(() => ui.commands.run(command));
  }
  return (
    <div className={styles.strip} role="group" aria-label="Labels and priority">
      {priority !== 'normal' && (
        <Button variant="quiet" icon={icon} onPress={() => run('task.priority')}>
          {priorityName} priority
        </Button>
      )}
      {labels.map((name) => (
        <Button key={name} variant="quiet" icon={Tag} onPress={() => run('task.label')}>
          <bdi>{name}</bdi>
        </Button>
      ))}
    </div>
  );
}
