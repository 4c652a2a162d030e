import type { Clock } from '../shared/clock.ts';

const LAST_CHANCE_MS = 250;

/**
 * A timer for giving up on a peer. Its last part starts only when the first has run, so that a stall of this
 * process, or a jump of its clock, leaves time to read an answer that has already come.
 */
export function timeoutWithGrace(clock: Clock, patienceMs: number, run: () => void): () => void {
  let cancel = clock.after(patienceMs - LAST_CHANCE_MS, () => (cancel = clock.after(LAST_CHANCE_MS, run)));
  return () => cancel();
}
