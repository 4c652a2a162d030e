import type { Log } from '../../shared/log.ts';
import type { Clock } from '../../shared/clock.ts';
import { type ScheduledJob, type ScheduledWork, startScheduledJob } from './scheduled-job.ts';

/** Tells the parts of the inbox when the laptop wakes and when the inbox closes. */
export interface Lifecycle {
  /** Starts a job, which also runs after each wake and stops with the inbox. One that destroys anything takes the steady clock. */
  schedule(
    name: string,
    work: ScheduledWork,
    steadyClock?: Clock & { onLeap(run: () => void): void },
  ): ScheduledJob;
  /** Runs after the laptop has slept, since timers stand still meanwhile, and when the network changes. */
  onWake(run: () => void): void;
  /** Runs at shutdown, while the store is still open. The step that was added last runs first. */
  onStop(run: () => unknown): void;
  wake(): void;
  stop(): Promise<void>;
}

export function createLifecycle(clock: Clock, log: Log): Lifecycle {
  const wakers: (() => void)[] = [];
  const stoppers: (() => unknown)[] = [];
  const jobs: { stop(): unknown }[] = [];

  return {
    schedule(name, work, steadyClock) {
      const job = startScheduledJob(steadyClock ?? clock, log, name, work);
      steadyClock?.onLeap(() => job.runBy(0));
      jobs.push(job);
      wakers.push(() => job.runBy(0));
      stoppers.push(job.stop);
      return job;
    },
    onWake: (run) => void wakers.push(run),
    onStop: (run) => void stoppers.push(run),
    wake() {
      for (const run of wakers) run();
    },
    async stop() {
      // No job may start while the steps below are awaited.
      for (const job of jobs) job.stop();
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
