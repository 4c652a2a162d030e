import { AlarmClock, AlarmClockOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { TimePicker } from './time-picker.tsx';

export function SnoozePicker({
  canWake,
  snooze,
}: {
  canWake: boolean;
  snooze: (until: number | null) => void;
}): ReactNode {
  const wake = { id: 'wake', label: 'Wake it now', icon: AlarmClockOff, run: () => snooze(null) };
  return (
    <TimePicker
      title="Snooze until"
      icon={AlarmClock}
      action="Snooze"
      label="Until"
      choose={snooze}
      first={canWake ? [wake] : []}
    />
  );
}
