import { AlarmClock, AlarmClockOff, CalendarDays } from 'lucide-react';
import type { ReactNode } from 'react';
import { HOUR } from '../../../shared/clock.ts';
import { formatMoment } from '../../core/format.ts';
import { useUi } from '../../core/ui-controller.ts';
import { FormDialog } from '../../ui/dialog.tsx';
import { TextField } from '../../ui/form.tsx';
import { type Choice, Picker } from '../../ui/picker.tsx';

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

/** As a `datetime-local` field writes it. */
const asField = (at: number): string => new Date(at).toLocaleString('sv').slice(0, 16).replace(' ', 'T');

function PickTime({ snooze }: { snooze: (until: number) => void }): ReactNode {
  return (
    <FormDialog
      title="Snooze"
      action="Snooze"
      onSubmit={(values) => snooze(new Date(values.text('until')).getTime())}
    >
      <TextField
        name="until"
        label="Until"
        type="datetime-local"
        defaultValue={asField(hourOfDay(1, MORNING))}
        required
        autoFocus
      />
    </FormDialog>
  );
}

export function SnoozePicker({
  canWake,
  snooze,
}: {
  canWake: boolean;
  snooze: (until: number | null) => void;
}): ReactNode {
  const ui = useUi();
  const choices: Choice[] = [
    ...(canWake ? [{ id: 'wake', label: 'Wake it now', icon: AlarmClockOff, run: () => snooze(null) }] : []),
    ...usualTimes().map(([label, at]) => ({
      id: label,
      label,
      icon: AlarmClock,
      detail: formatMoment(at),
      run: () => snooze(at),
    })),
    {
      id: 'pick',
      label: 'Pick a date and time…',
      icon: CalendarDays,
      run: () => ui.open(<PickTime snooze={snooze} />),
    },
  ];
  return <Picker title="Snooze until" choices={choices} />;
}
