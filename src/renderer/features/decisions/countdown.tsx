import { type ReactNode, useEffect, useState } from 'react';
import { DAY, HOUR, MINUTE, SECOND } from '../../../shared/clock.ts';
import { formatMoment } from '../../core/format.ts';
import { Badge } from '../../ui/status.tsx';

const URGENT_MS = 10 * MINUTE;

function leftText(ms: number): string {
  if (ms <= 0) return 'Deadline passed';
  if (ms >= 2 * DAY) return `${Math.floor(ms / DAY)} days left`;
  if (ms >= 2 * HOUR) return `${Math.floor(ms / HOUR)} h left`;
  if (ms >= URGENT_MS) return `${Math.floor(ms / MINUTE)} min left`;
  return `${Math.floor(ms / MINUTE)}:${String(Math.floor((ms % MINUTE) / SECOND)).padStart(2, '0')} left`;
}

/** The time until a caller's deadline. */
export function Countdown({ deadline }: { deadline: number }): ReactNode {
  const [now, setNow] = useState(Date.now);
  const left = deadline - now;
  useEffect(() => {
    if (left <= 0) return undefined;
    const timer = setTimeout(() => setNow(Date.now()), left < URGENT_MS + MINUTE ? SECOND : 15 * SECOND);
    return () => clearTimeout(timer);
  }, [left]);
  return (
    <time dateTime={new Date(deadline).toISOString()} title={`Deadline: ${formatMoment(deadline)}`}>
      <Badge label={leftText(left)} tone={left < URGENT_MS ? 'bad' : 'warn'} />
    </time>
  );
}
