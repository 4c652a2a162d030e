// Keeps a session up for as long as this inbox has a relay.
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import { dial } from './dial.ts';
import { UplinkSession, type UplinkParts } from './session.ts';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30 * SECOND;
/** For a refusal that only a person can mend. */
const REFUSED_RETRY_MS = MINUTE;
/** A connection that ends sooner counts as a failure, so that a flapping relay is not hammered. */
const STEADY_MS = 5 * SECOND;

const REPLACED =
  "Another computer has connected with this inbox's identity, from a restored backup or a copy of its data folder, and now receives its mail.";

export class Dialler {
  session: UplinkSession | undefined;
  problem: string | null = null;
  /** Another laptop has the handle, and dialling would only fight it. */
  isStopped = false;
  readonly #parts: UplinkParts;
  #attempt: { ended: Promise<void>; abort(): void } | undefined;
  #cancelRetry: (() => void) | undefined;
  #failures = 0;
  #isClosed = false;

  constructor(parts: UplinkParts) {
    this.#parts = parts;
  }

  /** Settles with the first try. It goes on trying after a failure only if this inbox has joined the relay. */
  connect(url: string, invite?: string): Promise<void> {
    if (this.#isClosed) return Promise.reject(new IntrayError('unavailable', 'Intray is shutting down.'));
    const earlier = this.hangUp();
    const controller = new AbortController();
    const first = Promise.withResolvers<void>();
    const ended = earlier.then(() => this.#run(url, invite, controller.signal, first));
    this.#attempt = { ended, abort: () => controller.abort() };
    this.isStopped = false;
    return first.promise;
  }

  /** Dials the relay that this inbox has joined, now. */
  redial(): void {
    const url = this.#parts.membership.get()?.url;
    if (url) this.connect(url).catch(() => {});
  }

  wake(): void {
    this.#failures = 0;
    if (this.session?.isConnected) this.session.check();
    else if (!this.isStopped) this.redial();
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
    invite: string | undefined,
    signal: AbortSignal,
    first: PromiseWithResolvers<void>,
  ): Promise<void> {
    const { inbox, membership } = this.#parts;
    const { clock, log, ownerEvents } = inbox;
    let refusal: IntrayError;
    try {
      const session = (this.session = new UplinkSession(this.#parts, await dial(url, signal)));
      if (signal.aborted) session.close();
      await session.start(url, invite);
      const connectedAt = clock.now();
      this.problem = null;
      ownerEvents.changed('status');
      log.info({ url }, 'connected to the relay');
      first.resolve();
      const { isReplaced } = await session.ended;
      if (clock.now() - connectedAt > STEADY_MS) this.#failures = 0;
      refusal = isReplaced
        ? new IntrayError('conflict', REPLACED)
        : new IntrayError('unavailable', 'The connection was lost.');
    } catch (error) {
      refusal =
        error instanceof IntrayError
          ? error
          : new IntrayError('unavailable', `The relay could not be used: ${messageOf(error)}`);
      this.session?.close();
      if ((await this.session?.ended)?.isReplaced) refusal = new IntrayError('conflict', REPLACED);
      first.reject(refusal);
    }
    this.session = undefined;
    ownerEvents.changed('status');
    if (signal.aborted || !membership.get()) return;
    if (refusal.message !== this.problem)
      log.warn({ url, cause: refusal.message }, 'not connected to the relay');
    this.problem = refusal.message;
    this.isStopped = refusal.code === 'conflict';
    if (this.isStopped) return;
    const backoff = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    const delayMs = refusal.code === 'unavailable' ? backoff : REFUSED_RETRY_MS;
    // Spread out, since a relay that restarts is dialled by all its laptops at once.
    this.#cancelRetry = clock.after(delayMs * (0.5 + Math.random() / 2), () => this.redial());
  }
}
