export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Injected wherever time matters, so that tests can move it. */
export interface Clock {
  now(): number;
  /** Milliseconds from an arbitrary start, as timers count them. Setting the wall clock does not move it. */
  running(): number;
  /** Milliseconds that the system spent asleep and `running` left out, from an arbitrary start. Setting the wall clock does not move it. */
  slept(): number;
  /** Returns the function that cancels the timer. */
  after(delayMs: number, run: () => void): () => void;
}

// A longer delay overflows setTimeout, which then fires at once.
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  running: () => performance.now(),
  // The window imports this file too, and has no Node modules.
  slept: () => process.getBuiltinModule('node:os').uptime() * SECOND - performance.now(),
  after(delayMs, run) {
    const timer = setTimeout(run, Math.min(Math.max(delayMs, 0), LONGEST_TIMEOUT_MS));
    return () => clearTimeout(timer);
  },
};
