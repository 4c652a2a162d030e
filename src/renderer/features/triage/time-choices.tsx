// The times that a snooze or a reminder offers.
import { CalendarDays, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { HOUR } from '../../../shared/clock.ts';
import { asDateTimeField, formatMoment } from '../../core/format.ts';
import type { UiController } from '../../core/ui-controller.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import type { Choice } from '../../ui/picker.tsx';

const MORNING = 8;
const EVENING = 18;

function hourOfDay(daysAhead: number, hour: number): number {
  const date = new Date();
  date.setDate(date.getDate() + daysAhead);
  return date.setHours(hour, 0, 0, 0);
}

function usualTimes(): [label: string, at: number][] {
  const now = new Date();
  const daysUntil = (weekday: number): number => (weekday - now.getDay() + 7) % 7 || 7;
  return Object.entries({
    'In an hour': now.getTime() + HOUR,
    'This evening': hourOfDay(0, EVENING),
    Tomorrow: hourOfDay(1, MORNING),
    Saturday: hourOfDay(daysUntil(6), MORNING),
    'Next week': hourOfDay(daysUntil(1), MORNING),
  }).filter(([, at]) => at > now.getTime());
}

interface Purpose {
  icon: LucideIcon;
  /** The title and button of the dialog that takes any time. */
  action: string;
  label: string;
  choose: (at: number) => void;
}

function PickTime({ action, label, choose }: Purpose): ReactNode {
  return (
    <FormDialog
      title={action}
      action={action}
      onSubmit={(values) => choose(new Date(values.text('until')).getTime())}
    >
      <TextField
        name="until"
        label={label}
        type="datetime-local"
        defaultValue={asDateTimeField(hourOfDay(1, MORNING))}
        required
        autoFocus
      />
    </FormDialog>
  );
}

export function timeChoices(ui: UiController, purpose: Purpose): Choice[] {
  const { icon, choose } = purpose;
  return [
    ...usualTimes().map(([label, at]) => ({
      id: label,
      label,
      icon,
      detail: formatMoment(at),
      run: () => choose(at),
    })),
    {
      id: 'pick',
      label: 'Pick a date and time…',
      icon: CalendarDays,
      run: () => ui.open(<PickTime {...purpose} />),
    },
  ];
}
