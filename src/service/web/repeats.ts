// Gives a call that a device repeats, because the answer was lost on the way, the result of its first try.
import { type Clock, HOUR } from '../../shared/clock.ts';

const KEPT_MS = HOUR;
const MOST_KEPT = 1000;

export type RunOnce = (key: string, run: () => Promise<unknown>) => Promise<unknown>;

export function createRunOnce(clock: Clock): RunOnce {
  const calls = new Map<string, { at: number; result: Promise<unknown> }>();

  return (key, run) => {
    for (const [oldest, { at }] of calls) {
      if (calls.size < MOST_KEPT && clock.running() - at < KEPT_MS) break;
      calls.delete(oldest);
    }
    const earlier = calls.get(key);
    if (earlier) return earlier.result;
    const result = run();
    calls.set(key, { at: clock.running(), result });
    // A call that failed changed nothing, so it may be tried again.
    result.catch(() => calls.delete(key));
    return result;
  };
}
