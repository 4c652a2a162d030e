import { SECOND } from '../../shared/clock.ts';

const BURST_TASKS_A_SECOND = 100;
/** A rate is measured over at least this long, so that two tasks close together are no burst. */
const SHORTEST_SAMPLE_MS = 100;
const LONGEST_BURST_MS = 30 * SECOND;
/** After publishing new tasks for t ms, rest for this many times t. */
const REST_FACTOR = 10;
const LONGEST_REST_MS = SECOND;

/** Decides when new tasks get their replicas, so that publishing never slows intake. Replies do not wait for it. */
export class PublishThrottle {
  #lastSample = { at: 0, seq: 0 };
  #burstSince: number | null = null;
  #restUntil = 0;

  /** `seq` is the newest task's. */
  begin(now: number, seq: number): void {
    this.#lastSample = { at: now, seq };
  }

  check(now: number, seq: number, isDraining: boolean): { isBurst: boolean; isDue: boolean } {
    const { at, seq: earlier } = this.#lastSample;
    const rate = ((seq - earlier) * SECOND) / Math.max(now - at, SHORTEST_SAMPLE_MS);
    const isBurst = isDraining || rate > BURST_TASKS_A_SECOND;
    this.#lastSample = { at: now, seq };
    this.#burstSince = isBurst ? (this.#burstSince ?? now) : null;
    if (Math.abs(now - (this.#burstSince ?? now)) >= LONGEST_BURST_MS) this.#burstSince = null;
    return { isBurst, isDue: this.#burstSince === null && !this.#isResting(now) };
  }

  /** New tasks were published between these times. */
  published(from: number, to: number): void {
    this.#restUntil = to + Math.min((to - from) * REST_FACTOR, LONGEST_REST_MS);
  }

  #isResting(now: number): boolean {
    const left = this.#restUntil - now;
    // More than the longest rest means that the clock was set back.
    return left > 0 && left <= LONGEST_REST_MS;
  }
}
