import { Bell } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TaskSummary } from '../../../contract/tasks.ts';
import { call } from '../../core/api.ts';
import { formatMoment } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { StatusLine } from '../thread/status-line.tsx';

export function ReminderNote({ task: { id, reminder } }: { task: TaskSummary }): ReactNode {
  const ui = useUi();
  if (!reminder || reminder.isDue) return null;
  return (
    <StatusLine icon={Bell}>
      Reminder if there is no answer by {formatMoment(reminder.at)} ·{' '}
      <button type="button" onClick={() => ui.act(() => call('reminders.set', { ids: [id], at: null }))}>
        Remove
      </button>
    </StatusLine>
  );
}
