// Decides when anything automatic may act on a task: only once the mail that the relay held for it is in.
import { SECOND } from '../../shared/clock.ts';
import { untilWoken } from '../../shared/until-woken.ts';
import type { Lifecycle } from './lifecycle.ts';
import type { ScheduledJob, ScheduledWork } from './scheduled-job.ts';
import type { SteadyClock } from './steady-clock.ts';

/** How long webhooks and responders wait for a relay that is out of reach. */
const SHORT_WAIT_MS = 15 * SECOND;
const ASK_AGAIN_MS = 5 * SECOND;

/** An open connection to the relay. */
export interface RelayLink {
  /**
   * Resolves once the mail that is held now, from one contact or from all, has been replayed or cannot be. Gives
   * the contacts whose mail cannot be.
   */
  collect(contactId: string | null): Promise<string[]>;
  /** The time by the relay's clock. */
  time(): Promise<number>;
}

/** `waiting` and `out-of-reach` have no connection, during and after the short wait. */
type Phase = 'no-relay' | 'waiting' | 'out-of-reach' | 'collecting' | 'caught-up';

export interface Gate {
  /** Whether a responder, a webhook or the like may act now, at all or on this contact's tasks. */
  mayAct(contactId?: string): boolean;
  /** Resolves once `mayAct` is true. Rejects when the signal is aborted. */
  untilOpen(contactId: string, signal: AbortSignal): Promise<void>;
  /** Stricter than `mayAct`, for what a held message would make wrong: it stays false while the relay is out of reach. */
  isCaughtUp(contactId?: string): boolean;
  /** Asks the relay again, since it may have held mail while this process was frozen and unaware. */
  collectAgain(): Promise<void>;
  /** The contacts for whom `mayAct` is false even when it is true for the rest. */
  stuckContactIds(): readonly string[];
  /** Whether there is a relay that has been out of reach for longer than the short wait. */
  isOutOfReach(): boolean;
  /**
   * Starts a job that expires something that held mail could renew or need. It runs on the steady clock, and
   * only straight after the relay has said that it holds nothing older.
   */
  scheduleExpiry(name: string, work: ScheduledWork): ScheduledJob;
  /** Runs whenever an answer above may have changed. Returns the function that stops it. */
  onChange(run: () => void): () => void;
  link(): RelayLink | null;

  setHasRelay(hasRelay: boolean): void;
  /** Call it before the relay can send mail. Returns the function to call when the connection has closed. */
  connect(link: RelayLink): () => void;
  /** While this is true, the address is another inbox's, and no wait opens the gate. */
  haltWhile(isHalted: () => boolean): void;
}

export function createGate(clock: SteadyClock, lifecycle: Lifecycle): Gate {
  const listeners = new Set<() => void>();
  let phase: Phase = 'no-relay';
  let link: RelayLink | null = null;
  let stuck: string[] = [];
  let isHalted = (): boolean => false;
  let cancelTimer: (() => void) | undefined;
  /** Rises with each wait, so that the answer to an earlier question opens nothing. */
  let round = 0;

  function enter(next: Phase): void {
    cancelTimer?.();
    phase = next;
    if (next === 'waiting') cancelTimer = clock.after(SHORT_WAIT_MS, () => enter('out-of-reach'));
    if (next === 'caught-up' && stuck.length > 0) askAgainSoon();
    for (const run of listeners) run();
  }

  function askAgainSoon(): void {
    cancelTimer = clock.after(ASK_AGAIN_MS, () => void collect());
  }

  /** True if all held mail is in. */
  async function collect(): Promise<boolean> {
    const asked = round;
    const left = await link?.collect(null).catch(() => null);
    if (asked !== round) return false;
    const wasClear = phase === 'caught-up' && stuck.length === 0;
    if (!left) {
      enter('collecting');
      askAgainSoon();
    } else if (!wasClear || left.length > 0) {
      stuck = left;
      enter('caught-up');
    }
    return left?.length === 0;
  }

  function catchUp(): void {
    round += 1;
    enter(link ? 'collecting' : 'waiting');
    if (link) void collect();
  }

  function mayAct(contactId?: string): boolean {
    if (phase === 'no-relay') return true;
    clock.watchForJump();
    if (contactId !== undefined && stuck.includes(contactId)) return false;
    return phase === 'caught-up' || (phase === 'out-of-reach' && !isHalted());
  }

  const mayExpire = (): boolean => phase === 'no-relay' || (phase === 'caught-up' && stuck.length === 0);

  function setHasRelay(hasRelay: boolean): void {
    if (hasRelay === (phase !== 'no-relay')) return;
    if (hasRelay) return catchUp();
    round += 1;
    link = null;
    stuck = [];
    enter('no-relay');
  }

  lifecycle.onWake(() => phase !== 'no-relay' && catchUp());
  lifecycle.onStop(() => {
    round += 1;
    cancelTimer?.();
  });

  return {
    mayAct,
    isCaughtUp: (contactId) => mayAct(contactId) && phase !== 'out-of-reach',
    collectAgain: async () => void (phase === 'caught-up' && (await collect())),
    setHasRelay,
    stuckContactIds: () => stuck,
    isOutOfReach: () => phase === 'out-of-reach',
    link: () => link,
    onChange(run) {
      listeners.add(run);
      return () => listeners.delete(run);
    },
    haltWhile: (condition) => void (isHalted = condition),

    async untilOpen(contactId, signal) {
      while (!mayAct(contactId)) {
        signal.throwIfAborted();
        await untilWoken(listeners, signal);
      }
    },

    scheduleExpiry(name, work) {
      // The relay is asked again, since it may have held mail while this process was frozen and unaware.
      const job = lifecycle.schedule(
        name,
        async () => {
          const now = clock.now();
          return mayExpire() && (phase === 'no-relay' || (await collect())) ? work(now) : null;
        },
        clock,
      );
      listeners.add(() => mayExpire() && job.runBy(0));
      return {
        runBy(at) {
          // `at` may come from a wall clock that has just jumped, which the steady clock must record first.
          clock.watchForJump();
          job.runBy(at);
        },
      };
    },

    connect(opened) {
      link = opened;
      catchUp();
      return () => {
        if (link !== opened) return;
        link = null;
        catchUp();
      };
    },
  };
}
