import { Bell, BellOff } from 'lucide-react';
import { awaitsAnswer } from '../../../contract/awaits-answer.ts';
import { call } from '../../core/api.ts';
import { counted, formatMoment } from '../../core/format.ts';
import { tasksOf } from '../../core/seen.ts';
import { useUi } from '../../core/ui-controller.ts';
import { useCommands } from '../../core/use-commands.ts';
import type { Row } from '../../core/view.ts';
import type { RowChange } from '../list/use-selection.ts';
import { TimePicker } from '../triage/time-picker.tsx';

const TITLE = 'Remind me if there is no answer by';

export function useRemind(chosen: Row[], file: (rowChange: RowChange) => void): void {
  const ui = useUi();
  const rows = chosen.filter(({ task }) => awaitsAnswer(task));

  const remind = (at: number | null): void =>
    file({
      rows,
      stays: true,
      change: () => call('reminders.set', { ...tasksOf(rows), at }),
      toastText(count) {
        const what = count === 1 ? 'Reminder' : counted(count, 'reminder');
        return at === null ? `${what} removed` : `${what} set for ${formatMoment(at)}`;
      },
    });

  function pick(): void {
    const remove = { id: 'remove', label: 'Remove the reminder', icon: BellOff, run: () => remind(null) };
    ui.open(
      <TimePicker
        title={TITLE}
        icon={Bell}
        action="Remind me"
        label="If there is no answer by"
        choose={remind}
        last={rows.some(({ task }) => task.reminder) ? [remove] : []}
      />,
    );
  }

  useCommands({ 'task.remind': rows.length > 0 && pick });
}
