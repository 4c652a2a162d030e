import { SECOND } from '../../shared/clock.ts';

const BURST_TASKS_A_SECOND = 100;
/** A rate is judged over at least this long, so that two tasks close together are no burst. */
const SHORTEST_LOOK_MS = 100;
const LONGEST_BURST_MS = 30 * SECOND;
/** Publishing new tasks takes about one part in this of the time, however slow the disk. */
const DUTY = 10;
const LONGEST_REST_MS = SECOND;

/** Decides when new tasks get their copies, so that publishing never slows intake. Replies do not wait for it. */
export class PublishThrottle {
  #lastLook = { at: 0, seq: 0 };
  #burstSince: number | null = null;
  #restedAt = 0;

  /** `seq` is the newest task's. */
  begin(now: number, seq: number): void {
    this.#lastLook = { at: now, seq };
  }

  look(now: number, seq: number, isDraining: boolean): { isBurst: boolean; isDue: boolean } {
    const { at, seq: earlier } = this.#lastLook;
    const rate = ((seq - earlier) * SECOND) / Math.max(now - at, SHORTEST_LOOK_MS);
    const isBurst = isDraining || rate > BURST_TASKS_A_SECOND;
    this.#lastLook = { at: now, seq };
    this.#burstSince = isBurst ? (this.#burstSince ?? now) : null;
    if (Math.abs(now - (this.#burstSince ?? now)) >= LONGEST_BURST_MS) this.#burstSince = null;
    return { isBurst, isDue: this.#burstSince === null && !this.#isResting(now) };
  }

  /** New tasks were published between these times. */
  spent(from: number, to: number): void {
    this.#restedAt = to + Math.min((to - from) * DUTY, LONGEST_REST_MS);
  }

  #isResting(now: number): boolean {
    const left = this.#restedAt - now;
    // More than any rest means that the clock was set back.
    return left > 0 && left <= LONGEST_REST_MS;
  }
}
