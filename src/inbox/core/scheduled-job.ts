import { type Clock, MINUTE } from '../../shared/clock.ts';
import type { Log } from '../../shared/log.ts';

/** Background work that sleeps until its next deadline. */
export interface ScheduledJob {
  /** Makes it run at this time or sooner. It is cheap enough to call for every message. */
  runBy(at: number): void;
}

/** Does a short step of what is due, and returns the next deadline: `now` if more is due, null for none. */
export type ScheduledWork = (now: number) => Promise<number | null>;

/** The work runs at once, never twice at the same time, and again a minute after it throws. */
export function startScheduledJob(
  clock: Clock,
  log: Log,
  name: string,
  work: ScheduledWork,
): ScheduledJob & { stop(): Promise<void> | undefined } {
  let stopped = false;
  let dueAt = Infinity;
  let cancelTimer: (() => void) | undefined;
  let running: Promise<void> | undefined;

  function setTimer(): void {
    if (stopped || running || dueAt === Infinity) return;
    // Reading the steady clock may wake the inbox, which sets this timer too.
    const now = clock.now();
    cancelTimer?.();
    cancelTimer = clock.after(dueAt - now, () => {
      dueAt = Infinity;
      running = run();
    });
  }

  async function run(): Promise<void> {
    const next = await work(clock.now()).catch((error: unknown) => {
      log.error({ err: error, job: name }, 'background work failed');
      return clock.now() + MINUTE;
    });
    dueAt = Math.min(dueAt, next ?? Infinity);
    running = undefined;
    setTimer();
  }

  function runBy(at: number): void {
    if (at >= dueAt) return;
    dueAt = at;
    setTimer();
  }

  runBy(0);
  return {
    runBy,
    stop() {
      stopped = true;
      cancelTimer?.();
      return running;
    },
  };
}
