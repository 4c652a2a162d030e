import { Check, Minus, Plus, Tag } from 'lucide-react';
import type { ReactNode } from 'react';
import { PRIORITIES, type Priority } from '../../../contract/priorities.ts';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { nameKey } from '../../../shared/name-key.ts';
import { useApi } from '../../core/api.ts';
import { Picker } from '../../ui/picker.tsx';
import { PRIORITY_MARKS } from './marks.tsx';

interface LabelPickerProps {
  tasks: TaskSummary[];
  add: (name: string) => void;
  remove: (name: string) => void;
}

/** Choosing a label takes it off if every task has it, and otherwise puts it on all of them. */
export function LabelPicker({ tasks, add, remove }: LabelPickerProps): ReactNode {
  const labels = useApi('labels.list', {}) ?? [];
  const having = Map.groupBy(
    tasks.flatMap((task) => task.labels),
    (name) => name,
  );
  return (
    <Picker
      title="Label"
      empty="Type a name to make your first label"
      choices={labels.map(({ id, name }) => {
        const count = having.get(name)?.length ?? 0;
        return count === tasks.length
          ? { id, label: name, icon: Check, detail: 'Remove', run: () => remove(name) }
          : {
              id,
              label: name,
              icon: count > 0 ? Minus : Tag,
              detail: count > 0 && 'Add to all',
              run: () => add(name),
            };
      })}
      favorsTyped
      fallback={(typed) =>
        labels.some(({ name }) => nameKey(name) === nameKey(typed))
          ? undefined
          : { id: 'new', label: `New label “${typed}”`, icon: Plus, run: () => add(typed) }
      }
    />
  );
}

const EFFECTS: Record<Priority, string> = { high: 'First in the Inbox', normal: '', low: 'No notifications' };

export function PriorityPicker({ choose }: { choose: (priority: Priority) => void }): ReactNode {
  return (
    <Picker
      title="Priority"
      choices={PRIORITIES.map((priority) => ({
        id: priority,
        label: PRIORITY_MARKS[priority].name,
        icon: PRIORITY_MARKS[priority].icon,
        detail: EFFECTS[priority],
        run: () => choose(priority),
      }))}
    />
  );
}
