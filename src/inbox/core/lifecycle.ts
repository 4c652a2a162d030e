import type { Log } from '../../shared/log.ts';
import { type Clock, MINUTE } from '../../shared/clock.ts';

/** Background work that sleeps until its next stored deadline. */
export interface ScheduledJob {
  /** Makes it run at this time or sooner. Cheap enough to call for every message. */
  runBy(at: number): void;
}

export interface Lifecycle {
  /**
   * `work` does a short step of what is due, and returns its next deadline: `now` if more is due, null for none.
   * It runs at start and after a wake, never twice at once, and again a minute after it throws.
   */
  schedule(name: string, work: (now: number) => Promise<number | null>): ScheduledJob;
  /** Timers stand still while the laptop sleeps; this is also called when the network changes. */
  onWake(run: () => void): void;
  /** Runs while the store is still open, the latest added first. */
  onStop(run: () => unknown): void;
  wake(): void;
  stop(): Promise<void>;
}

export function createLifecycle(clock: Clock, log: Log): Lifecycle {
  const wakers: (() => void)[] = [];
  const stoppers: (() => unknown)[] = [];
  let stopped = false;

  function job(name: string, work: (now: number) => Promise<number | null>): ScheduledJob {
    let dueAt = Infinity;
    let cancelTimer: (() => void) | undefined;
    let running: Promise<void> | undefined;

    function setTimer(): void {
      cancelTimer?.();
      if (stopped || running || dueAt === Infinity) return;
      cancelTimer = clock.after(dueAt - clock.now(), () => {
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

    wakers.push(() => runBy(0));
    stoppers.push(() => {
      cancelTimer?.();
      return running;
    });
    runBy(0);
    return { runBy };
  }

  return {
    schedule: job,
    onWake: (run) => void wakers.push(run),
    onStop: (run) => void stoppers.push(run),
    wake() {
      for (const run of wakers) run();
    },
    async stop() {
      stopped = true;
      for (const run of stoppers.toReversed()) {
        try {
          await run();
        } catch (error) {
          log.error({ err: error }, 'a part failed to stop');
        }
      }
    },
  };
}
