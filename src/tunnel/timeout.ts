import type { Clock } from '../shared/clock.ts';

const GRACE_MS = 250;

/**
 * A timeout for a peer's answer. It chains two timers, so that I/O that was queued during an event-loop stall or a
 * clock jump is read before the timeout fires.
 */
export function timeoutWithGrace(clock: Clock, timeoutMs: number, run: () => void): () => void {
  let cancel = clock.after(timeoutMs - GRACE_MS, () => (cancel = clock.after(GRACE_MS, run)));
  return () => cancel();
}
