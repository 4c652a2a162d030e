// Simulated time. It passes only when the simulation says so, and then only once all real I/O has come to rest.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Clock, MINUTE } from '../../src/shared/clock.ts';

/** Loopback delivers at once, so this many turns with no sign of work mean that none is on its way. */
const QUIET_TURNS = 6;
const MOST_TURNS = 500_000;
const WORK = /Immediate|Req|Connect|Write|Shutdown/;

/** One machine's clocks. */
export class MachineClock implements Clock {
  /** How wrong its wall clock is. */
  skewMs = 0;
  /** Its timers stand still while it is asleep or off. */
  isRunning = true;
  ranMs = 0;
  readonly timers = new Set<{ dueAt: number; run: () => void }>();
  readonly #time: Time;

  constructor(time: Time) {
    this.#time = time;
  }

  now = () => this.#time.now + this.skewMs;
  running = () => this.ranMs;
  slept = () => 0;
  after = (delayMs: number, run: () => void) => {
    const timer = { dueAt: this.ranMs + Math.max(Math.ceil(delayMs), 0), run };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  };
}

export class Time {
  /** The true time. */
  now = Date.UTC(2030, 0, 1);
  readonly laptop = new MachineClock(this);
  readonly relay = new MachineClock(this);
  readonly #activity: () => number;

  /** `activity` rises with the traffic that leaves no other sign. */
  constructor(activity: () => number) {
    this.#activity = activity;
  }

  get #running() {
    return [this.laptop, this.relay].filter((clock) => clock.isRunning);
  }

  /** Runs the timers that are due and one turn of the event loop. True if anything was going on. */
  async turn() {
    const before = this.#activity();
    let hasFired = false;
    for (const { timers, ranMs } of this.#running)
      for (const timer of [...timers].filter(({ dueAt }) => dueAt <= ranMs).sort((a, b) => a.dueAt - b.dueAt))
        if (timers.delete(timer)) {
          hasFired = true;
          timer.run();
        }
    const isBusy = process.getActiveResourcesInfo().some((name) => WORK.test(name));
    await nextTurn();
    return hasFired || isBusy || this.#activity() !== before;
  }

  /** Lets everything happen that needs no time, or stops as soon as `isDone`. */
  async settle(isDone = () => false) {
    for (let quiet = 0, turns = 0; quiet < QUIET_TURNS && !isDone(); turns++) {
      if (turns > MOST_TURNS) throw new Error('The system never comes to rest.');
      quiet = (await this.turn()) ? 0 : quiet + 1;
    }
  }

  /** Time passes at one stroke, so timers fire late and once. */
  leap(ms: number) {
    this.now += ms;
    for (const clock of this.#running) clock.ranMs += ms;
  }

  /** Time passes from timer to timer. */
  async pass(ms: number, isDone = () => false) {
    const end = this.now + ms;
    await this.settle(isDone);
    while (this.now < end && !isDone()) {
      const waits = this.#running.flatMap(({ timers, ranMs }) =>
        [...timers].map(({ dueAt }) => dueAt - ranMs),
      );
      this.leap(Math.max(Math.min(end - this.now, ...waits), 0));
      await this.settle(isDone);
    }
  }

  /** Lets as much time pass as the work needs. */
  async finish<Result>(work: Promise<Result>) {
    let isDone = false;
    const end = () => void (isDone = true);
    work.then(end, end);
    await this.pass(5 * MINUTE, () => isDone);
    if (!isDone) throw new Error('A call has had no answer for five minutes.');
    return work;
  }
}
