import { AlarmClock, AlarmClockOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { useUi } from '../../core/ui-controller.ts';
import { type Choice, Picker } from '../../ui/picker.tsx';
import { timeChoices } from './time-choices.tsx';

export function SnoozePicker({
  canWake,
  snooze,
}: {
  canWake: boolean;
  snooze: (until: number | null) => void;
}): ReactNode {
  const choices: Choice[] = [
    ...(canWake ? [{ id: 'wake', label: 'Wake it now', icon: AlarmClockOff, run: () => snooze(null) }] : []),
    ...timeChoices(useUi(), { icon: AlarmClock, action: 'Snooze', label: 'Until', choose: snooze }),
  ];
  return <Picker title="Snooze until" choices={choices} />;
}
