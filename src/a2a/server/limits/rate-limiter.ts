import { IntrayError, type RefusalCause } from '../../../shared/errors.ts';
import { type Clock, MINUTE, SECOND } from '../../../shared/clock.ts';
import type { Directory } from '../../directory.ts';
import type { Caller } from '../../backend.ts';
import { shareOf } from '../../model/strangers.ts';
import { hasShare } from '../auth/strangers.ts';

export type Cost = 'sends' | 'reads';

const ONE_SOURCE = 'Callers with no key at one network address share';

interface Window extends Record<Cost, number> {
  openedAt: number;
}

/** Counts each caller's requests in a one-minute window that starts at its first. Keeps no timer, and nothing for an idle caller. */
export class RateLimiter {
  readonly #clock: Clock;
  /** Oldest first. */
  readonly #windows = new Map<string, Window>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  charge(caller: Caller, cost: Cost): void {
    const { rateKey, quotaKey, contact } = caller;
    const limit = cost === 'sends' ? contact.sendsPerMinute : contact.readsPerMinute;
    // The share comes first, so that what one source is refused costs the others nothing.
    if (hasShare(caller) && limit > 0) {
      // A share that began anew within the shared minute would let one source take two halves of it.
      const shared = this.#windowOf(rateKey);
      this.#require(`${quotaKey} ${shared.openedAt}`, cost, shareOf(limit), ONE_SOURCE, shared);
    }
    const whose = caller.hasOwnLimits
      ? 'This task has'
      : hasShare(caller)
        ? 'Callers with no key share'
        : 'This contact has';
    this.#require(rateKey, cost, limit, whose);
  }

  chargeLargeBody({ quotaKey, contact }: Caller): void {
    this.#require(`${quotaKey} large`, 'sends', shareOf(contact.sendsPerMinute), ONE_SOURCE);
  }

  #require(key: string, cost: Cost, limit: number, whose: string, within?: Window): void {
    const wait = this.#take(key, cost, limit, within);
    if (wait > 0)
      throw limited(
        `${whose} a limit of ${limit} ${cost} a minute.`,
        wait,
        cost === 'sends' ? 'send_rate' : 'read_rate',
      );
  }

  /**
   * What to tell a caller whose credentials failed. A revoked or expired key has its own count,
   * so that its holder still learns what is wrong during a flood of unknown keys.
   */
  chargeFailure(directory: Directory, keyId: string | null, error: IntrayError): IntrayError {
    const wait = this.#take(
      `${directory.idSecret} failed ${keyId}`,
      'sends',
      directory.failedCredentialsPerMinute,
    );
    return wait === 0
      ? error
      : limited('Too many requests came without a valid key. A valid key still works.', wait);
  }

  /** Returns the seconds until there is room, or 0 once the request is counted. */
  #take(key: string, cost: Cost, limit: number, within?: Window): number {
    if (limit === 0) return 0;
    const window = this.#windowOf(key);
    if (window[cost] >= limit)
      return Math.max(1, Math.ceil(((within ?? window).openedAt + MINUTE - this.#clock.now()) / SECOND));
    window[cost]++;
    return 0;
  }

  #windowOf(key: string): Window {
    const now = this.#clock.now();
    const current = this.#windows.get(key);
    if (current && isOpen(current, now)) return current;
    for (const [name, old] of this.#windows) {
      if (isOpen(old, now)) break;
      this.#windows.delete(name);
    }
    const window = { openedAt: now, sends: 0, reads: 0 };
    this.#windows.delete(key);
    this.#windows.set(key, window);
    return window;
  }
}

/** A clock that was set back closes the window too. */
function isOpen({ openedAt }: Window, now: number): boolean {
  return now >= openedAt && now < openedAt + MINUTE;
}

function limited(cause: string, retryAfterSeconds: number, refusal?: RefusalCause): IntrayError {
  return new IntrayError('rate_limited', `${cause} Try again in ${retryAfterSeconds} s.`, {
    retryAfterSeconds,
    refusal,
  });
}
