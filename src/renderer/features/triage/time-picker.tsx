// Chooses the time of a snooze or a reminder, from a few usual ones or as it is typed.
import { CalendarDays, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { HOUR } from '../../../shared/clock.ts';
import { parseMoment } from '../../../shared/moment.ts';
import { asDateTimeField, formatMoment } from '../../core/format.ts';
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

interface TimePickerProps extends Purpose {
  title: string;
  /** Other choices, to list before and after the times. */
  first?: Choice[];
  last?: Choice[];
}

export function TimePicker({ title, first = [], last = [], ...purpose }: TimePickerProps): ReactNode {
  const ui = useUi();
  const { icon, choose } = purpose;
  const choiceOf = (label: string, at: number): Choice => ({
    id: label,
    label,
    icon,
    detail: formatMoment(at),
    run: () => choose(at),
  });
  const times = usualTimes();
  const pick = {
    id: 'pick',
    label: 'Pick a date and time…',
    icon: CalendarDays,
    run: () => ui.open(<PickTime {...purpose} />),
  };

  function typedChoice(typed: string): Choice | undefined {
    const now = new Date();
    const at = parseMoment(typed, MORNING, now);
    const isListed = times.some(([label]) => label.toLowerCase() === typed.toLowerCase());
    return at !== undefined && at > now.getTime() && !isListed ? choiceOf(typed, at) : undefined;
  }

  return (
    <Picker
      title={title}
      choices={[...first, ...times.map((time) => choiceOf(...time)), pick, ...last]}
      fallback={typedChoice}
      favorsTyped
      empty="Type a time to come, such as 3d, friday 9:00 or 16 Aug"
    />
  );
}
