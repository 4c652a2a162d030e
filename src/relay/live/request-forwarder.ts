// Callers' requests over a channel, to a laptop or to the node that has it.
import { type Clock, SECOND } from '../../shared/clock.ts';
import type { Outlet, ReadBody, Sink } from '../../tunnel/transport/calls.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import type { HeaderMap } from '../../tunnel/transport/frames.ts';
import { timeoutWithGrace } from '../../tunnel/timeout.ts';
import type { RequestHead } from '../../tunnel/protocol.ts';

/** True once the answer has begun or its caller has gone. False if the laptop is away, and the outlet untouched. */
export type Forward = (
  handle: string,
  head: RequestHead,
  body: Buffer | ReadBody,
  outlet: Outlet,
) => Promise<boolean>;

/** How one node tells another that the laptop is away. No caller sees it. */
export const AWAY_STATUS = 599;

const FIRST_PING_MS = 250;
/** While only streams and long waits are open. */
const LATER_PING_MS = 2.5 * SECOND;
const PATIENCE_MS = 1.5 * SECOND;

type Step = 'nothing' | 'first ping' | 'later ping' | 'verdict';

export interface ForwarderOptions {
  clock: Clock;
  mostOpen: number;
  /** Rises with whatever the peer sends, even part of a message on a slow line. */
  heard(): number;
  onSilent?(): void;
}

class ForwardedRequest implements Sink {
  readonly #line: RequestForwarder;
  readonly #outlet: Outlet;
  /** Undefined once the answer has begun. */
  #settle: ((isLive: boolean) => void) | undefined;
  call: { abort(): void } | undefined;

  constructor(line: RequestForwarder, outlet: Outlet, settle: (isLive: boolean) => void) {
    this.#line = line;
    this.#outlet = outlet;
    this.#settle = settle;
  }

  send(status: number, headers: HeaderMap, body: string | Buffer): void {
    if (status !== AWAY_STATUS) this.#outlet.send(status, headers, body);
    this.#finish(status !== AWAY_STATUS);
  }

  open(status: number, headers: HeaderMap): void {
    this.#outlet.open(status, headers);
    this.#settle?.(true);
    this.#settle = undefined;
  }

  write(chunk: string | Buffer, taken?: () => void): number {
    return this.#outlet.write(chunk, taken);
  }

  end(): void {
    this.#outlet.end();
    this.#finish(true);
  }

  /** A peer that is still there meant to drop this caller. */
  abort(): void {
    const isDropped = !this.#settle || this.#line.isUp;
    if (isDropped) this.#outlet.abort();
    this.#finish(isDropped);
  }

  callerGone(): void {
    this.call?.abort();
    this.#finish(true);
  }

  #finish(isLive: boolean): void {
    this.#line.open.delete(this);
    this.#settle?.(isLive);
    this.#settle = undefined;
    // The call holds a large body, and the caller's socket holds this.
    this.call = undefined;
  }
}

/** Passes requests, and gives up on all of them when the peer stays silent after a ping. */
export class RequestForwarder {
  readonly open = new Set<ForwardedRequest>();
  readonly #channel: Multiplexer;
  readonly #options: ForwarderOptions;
  #isSilent = false;
  #next: Step = 'nothing';
  #hasNewRequest = false;
  #cancelTimer: (() => void) | undefined;

  constructor(channel: Multiplexer, options: ForwarderOptions) {
    this.#channel = channel;
    this.#options = options;
  }

  get isUp(): boolean {
    return !this.#isSilent && !this.#channel.closed;
  }

  pass(what: object, body: Buffer | ReadBody, outlet: Outlet): Promise<boolean> {
    if (!this.isUp || this.open.size >= this.#options.mostOpen) return Promise.resolve(false);
    return new Promise((settle) => {
      const passage = new ForwardedRequest(this, outlet, settle);
      passage.call = this.#channel.call(what, body, passage);
      this.open.add(passage);
      outlet.onGone(() => passage.callerGone());
      this.#hasNewRequest = true;
      if (this.#next === 'nothing' || this.#next === 'later ping') this.#schedulePing();
    });
  }

  /** Call it for each message from the peer. Returns true if that ends a silence. */
  hear(): boolean {
    const wasSilent = this.#isSilent;
    this.#isSilent = false;
    if (this.#next === 'verdict') this.#schedulePing();
    return wasSilent;
  }

  close(): void {
    this.#expect('nothing');
  }

  #expect(next: Step, cancelTimer?: () => void): void {
    this.#cancelTimer?.();
    this.#next = next;
    this.#cancelTimer = cancelTimer;
  }

  #schedulePing(): void {
    const cancel = this.#options.clock.after(this.#hasNewRequest ? FIRST_PING_MS : LATER_PING_MS, () =>
      this.#ping(),
    );
    this.#expect(this.#hasNewRequest ? 'first ping' : 'later ping', cancel);
  }

  #ping(): void {
    this.#hasNewRequest = false;
    if (this.open.size === 0) return this.#expect('nothing');
    const heard = this.#options.heard();
    this.#channel.ping();
    this.#expect(
      'verdict',
      timeoutWithGrace(this.#options.clock, PATIENCE_MS, () => this.#judge(heard)),
    );
  }

  #judge(heardAtPing: number): void {
    if (this.#options.heard() !== heardAtPing) return this.#ping();
    this.#expect('nothing');
    this.#isSilent = true;
    for (const passage of this.open) {
      passage.call?.abort();
      passage.abort();
    }
    this.#options.onSilent?.();
  }
}
