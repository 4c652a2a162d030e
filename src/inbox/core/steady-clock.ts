// The clock by which things expire. It follows a jump ahead of the wall clock only after a grace period of running.
import { type Clock, DAY, HOUR, SECOND } from '../../shared/clock.ts';
import type { Store } from '../../sqlite/store.ts';
import type { Lifecycle } from './lifecycle.ts';

/** The grace period: how long Intray must run before time that it did not see counts as having passed. */
const CLOCK_GRACE_MS = DAY;
/** A smaller step of the wall clock is no jump. */
const TOLERANCE_MS = 10 * SECOND;
/** The relay holds mail after 1.5 s of silence, so even a step this small may be a sleep that missed some. */
const SHORTEST_SLEEP_MS = SECOND;
/** A crash loses at most this much of the running time that counts towards a grace period. */
const SAVE_EVERY_MS = 2 * HOUR;

export interface SteadyClock extends Clock {
  /** Wakes the inbox if the wall clock has jumped. Under `intray serve`, a jump is the only sign of a sleep. */
  watchForJump(): void;
  /** Counts on from this time for a grace period, since the inbox has taken in tasks that another clock dated so. */
  keepBackTo(time: number): void;
  /** Runs when `now` has leapt ahead, because a grace period is over. */
  onLeap(run: () => void): void;
}

/** An earlier setting of the wall clock: what it was ahead of running time, and the running time until which it counts. */
interface Setting {
  offset: number;
  until: number;
}

/**
 * Nothing tells a month spent switched off from a clock that is a month wrong. So `now` is the earliest time that
 * any setting of the wall clock during the grace period would give.
 */
export function createSteadyClock(store: Store, clock: Clock, lifecycle: Lifecycle): SteadyClock {
  const listeners: (() => void)[] = [];
  let offset = clock.now() - clock.running();
  let earlier = store
    .sql<{ time: number; graceMs: number }>('SELECT time, graceMs FROM clockSettings')
    .all()
    .map(({ time, graceMs }): Setting => ({
      offset: time - clock.running(),
      until: clock.running() + graceMs,
    }));
  /** The lowest offset among `earlier` that is behind the wall clock's. */
  let lowest = Infinity;
  let cancelTimer: (() => void) | undefined;

  function save(): void {
    const running = clock.running();
    const settings = [...earlier, { offset, until: running + CLOCK_GRACE_MS }];
    store.writeLater((tx) => {
      tx.sql('DELETE FROM clockSettings').run();
      for (const setting of settings)
        tx.sql('INSERT INTO clockSettings (time, graceMs) VALUES (?, ?)').run(
          Math.round(running + setting.offset),
          Math.round(setting.until - running),
        );
    });
  }

  function review(): void {
    const running = clock.running();
    earlier = earlier.filter((setting) => setting.until > running && setting.offset < offset - TOLERANCE_MS);
    lowest = Math.min(...earlier.map((setting) => setting.offset));
    save();
    cancelTimer?.();
    if (earlier.length === 0) return;
    cancelTimer = clock.after(Math.min(SAVE_EVERY_MS, ...earlier.map(({ until }) => until - running)), () => {
      watchForJump();
      const before = lowest;
      review();
      if (lowest > before) for (const run of listeners) run();
    });
  }

  /** Returns how far the wall clock has stepped since the last call. */
  function noteJump(): number {
    const running = clock.running();
    const before = offset;
    offset = clock.now() - running;
    const step = Math.abs(offset - before);
    if (step > TOLERANCE_MS) {
      earlier.push({ offset: before, until: running + CLOCK_GRACE_MS });
      review();
    }
    return step;
  }

  function watchForJump(): void {
    if (noteJump() > SHORTEST_SLEEP_MS) lifecycle.wake();
  }

  review();
  lifecycle.onWake(noteJump);
  lifecycle.onStop(() => {
    noteJump();
    cancelTimer?.();
    save();
  });

  return {
    now() {
      watchForJump();
      return Math.min(clock.now(), Math.floor(clock.running() + lowest));
    },
    running: clock.running,
    slept: clock.slept,
    after: clock.after,
    watchForJump,
    keepBackTo(time) {
      earlier.push({ offset: time - clock.running(), until: clock.running() + CLOCK_GRACE_MS });
      review();
    },
    onLeap: (run) => void listeners.push(run),
  };
}
