// Keeps a connection to the relay open for as long as this inbox has a relay.
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import { backoff, withJitter } from '../../shared/backoff.ts';
import type { Behind } from '../../contract/relay.ts';
import { BehindError, type DialOptions } from './greeting.ts';
import { dial } from './dial.ts';
import { UplinkSession, type UplinkParts } from './session.ts';

/** The jitter matters, since a relay that restarts is dialled by all its laptops at once. */
const BACKOFF = { firstMs: 250, longestMs: 30 * SECOND, jitter: [0.5, 1] } as const;
/** The delay after an error that only a person can fix. */
const REFUSED_RETRY_MS = MINUTE;
/** A connection that ends sooner counts as a failure, so that a flapping relay is not hammered. */
const STEADY_MS = 5 * SECOND;

export class Dialler {
  session: UplinkSession | undefined;
  problem: string | null = null;
  /** Set while this inbox is known to be behind. Dialling goes on, to keep count of the mail that goes elsewhere. */
  behind: Behind | null = null;
  /** The latest try was turned away for a reason that only a person can fix. */
  isRefused = false;
  readonly #parts: UplinkParts;
  #attempt: { ended: Promise<void>; abort(): void } | undefined;
  #cancelRetry: (() => void) | undefined;
  #failures = 0;
  #isClosed = false;

  constructor(parts: UplinkParts) {
    this.#parts = parts;
  }

  get isBehind(): boolean {
    return this.behind !== null;
  }

  /** Settles with the first try. It goes on trying after a failure only if this inbox has joined the relay. */
  connect(url: string, options: DialOptions = {}): Promise<void> {
    if (this.#isClosed) return Promise.reject(new IntrayError('unavailable', 'Intray is shutting down.'));
    const earlier = this.hangUp();
    const controller = new AbortController();
    const first = Promise.withResolvers<void>();
    const ended = earlier.then(() => this.#run(url, options, controller.signal, first));
    this.#attempt = { ended, abort: () => controller.abort() };
    return first.promise;
  }

  /** Dials the relay that this inbox has joined, now. */
  redial(): void {
    const url = this.#parts.membership.get()?.url;
    if (url) this.connect(url).catch(() => {});
  }

  /** Gives this inbox the address although it is behind. Returns how many tasks it recovered, or null if it was not. */
  async takeOver(): Promise<number | null> {
    const { membership } = this.#parts;
    const url = membership.get()?.url;
    if (url === undefined || this.session?.isConnected) return null;
    try {
      await this.connect(url, { takeOver: true });
    } catch (error) {
      // With the relay out of reach, an inbox that is not known to be behind has nothing to resume.
      if (membership.get()?.mustRecover) throw error;
    }
    return this.session?.recovery?.recovered ?? null;
  }

  wake(): void {
    this.#failures = 0;
    if (this.session?.isConnected) this.session.check();
    else this.redial();
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.hangUp();
  }

  async hangUp(): Promise<void> {
    this.#cancelRetry?.();
    this.#attempt?.abort();
    this.session?.close();
    await this.#attempt?.ended;
  }

  async #run(
    url: string,
    options: DialOptions,
    signal: AbortSignal,
    first: PromiseWithResolvers<void>,
  ): Promise<void> {
    const { inbox, membership } = this.#parts;
    const { clock, log, ownerEvents } = inbox;
    let failure: IntrayError;
    try {
      const session = (this.session = new UplinkSession(this.#parts, await dial(url, signal)));
      if (signal.aborted) session.close();
      await session.start(url, options);
      const connectedAt = clock.now();
      this.problem = this.behind = null;
      this.isRefused = false;
      ownerEvents.changed('status');
      log.info({ url }, 'connected to the relay');
      first.resolve();
      await session.ended;
      if (clock.now() - connectedAt > STEADY_MS) this.#failures = 0;
      failure = new IntrayError('unavailable', 'The connection was lost.');
    } catch (error) {
      failure =
        error instanceof IntrayError
          ? error
          : new IntrayError('unavailable', `The relay could not be used: ${messageOf(error)}`);
      this.session?.close();
      await this.session?.ended;
      first.reject(failure);
    }
    this.session = undefined;
    ownerEvents.changed('status');
    if (signal.aborted || !membership.get()) return;
    // An inbox that is behind stays so while its relay is out of reach.
    if (!this.isBehind || !failure.isTransient) this.#report(url, failure);
    const backoffMs = Math.max(backoff(this.#failures++, BACKOFF), this.isBehind ? STEADY_MS : 0);
    const mayChangeSoon = failure.code === 'unavailable' || failure instanceof BehindError;
    const delayMs = mayChangeSoon ? backoffMs : withJitter(REFUSED_RETRY_MS, BACKOFF.jitter);
    this.#cancelRetry = clock.after(delayMs, () => this.redial());
  }

  #report(url: string, failure: IntrayError): void {
    if (failure.messageWithoutHint !== this.problem)
      this.#parts.inbox.log.warn({ url, cause: failure.message }, 'not connected to the relay');
    this.problem = failure.messageWithoutHint;
    this.isRefused = !failure.isTransient;
    this.behind = failure instanceof BehindError ? failure.behind : null;
  }
}
