// Forwards callers' requests over a multiplexer, to a laptop or to the node that it is connected to.
import { type Clock, SECOND } from '../../shared/clock.ts';
import type { HeaderMap, ResponseWriter } from '../../a2a/server/http-types.ts';
import type { ResponseReceiver } from '../../tunnel/transport/calls.ts';
import type { OutgoingBody } from '../../tunnel/transport/bodies.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { timeoutWithGrace } from '../../tunnel/timeout.ts';
import type { RequestHead } from '../../tunnel/protocol.ts';

/**
 * - `answered`: the response has begun, or the caller has gone.
 * - `not-sent`: the laptop is away, and has not had the request.
 * - `unanswered`: the laptop went away after the request was sent, and may have applied it.
 */
export type ForwardResult = 'answered' | 'not-sent' | 'unanswered';

/** Writes nothing to `response` unless the result is `answered`. */
export type Forward = (
  handle: string,
  head: RequestHead,
  body: OutgoingBody,
  response: ResponseWriter,
) => Promise<ForwardResult>;

/** How one node tells another that the laptop is away. No caller sees these. */
export const AWAY_STATUSES = { 'not-sent': 599, unanswered: 598 } as const;

const FIRST_PING_MS = 250;
/** The ping interval while only streams and blocking requests are open. */
const LATER_PING_MS = 2.5 * SECOND;
const PING_TIMEOUT_MS = 1.5 * SECOND;

type Step = 'nothing' | 'first ping' | 'later ping' | 'pong';

export interface ForwarderOptions {
  clock: Clock;
  mostOpen: number;
  /** A counter that rises whenever bytes come from the peer, even part of a message. */
  heard(): number;
  onSilent?(): void;
}

class ForwardedRequest implements ResponseReceiver {
  readonly #forwarder: RequestForwarder;
  readonly #response: ResponseWriter;
  /** Undefined once the answer has begun. */
  #settle: ((result: ForwardResult) => void) | undefined;
  call: { abort(): void } | undefined;

  constructor(
    forwarder: RequestForwarder,
    response: ResponseWriter,
    settle: (result: ForwardResult) => void,
  ) {
    this.#forwarder = forwarder;
    this.#response = response;
    this.#settle = settle;
  }

  send(status: number, headers: HeaderMap, body: string | Buffer): void {
    if (status === AWAY_STATUSES['not-sent']) return this.#finish('not-sent');
    if (status === AWAY_STATUSES.unanswered) return this.#finish('unanswered');
    this.#response.send(status, headers, body);
    this.#finish('answered');
  }

  open(status: number, headers: HeaderMap): void {
    this.#response.open(status, headers);
    this.#settle?.('answered');
    this.#settle = undefined;
  }

  write(chunk: string | Buffer, taken?: () => void): number {
    return this.#response.write(chunk, taken);
  }

  end(): void {
    this.#response.end();
    this.#finish('answered');
  }

  /**
   * If the peer is still up, it aborted on purpose, so the caller is dropped too. Otherwise an unanswered request
   * takes the away path.
   */
  abort(): void {
    const isDropped = !this.#settle || this.#forwarder.isUp;
    if (isDropped) this.#response.abort();
    this.#finish(isDropped ? 'answered' : 'unanswered');
  }

  callerGone(): void {
    this.call?.abort();
    this.#finish('answered');
  }

  #finish(result: ForwardResult): void {
    this.#forwarder.open.delete(this);
    this.#settle?.(result);
    this.#settle = undefined;
    // The caller's socket keeps this object alive, so release the call and its large body.
    this.call = undefined;
  }
}

/** Forwards requests, and gives up on all of them if the peer sends nothing after a ping. */
export class RequestForwarder {
  readonly open = new Set<ForwardedRequest>();
  readonly #multiplexer: Multiplexer;
  readonly #options: ForwarderOptions;
  #isSilent = false;
  #next: Step = 'nothing';
  #hasNewRequest = false;
  #cancelTimer: (() => void) | undefined;

  constructor(multiplexer: Multiplexer, options: ForwarderOptions) {
    this.#multiplexer = multiplexer;
    this.#options = options;
  }

  get isUp(): boolean {
    return !this.#isSilent && this.#multiplexer.canSend;
  }

  forward(request: object, body: OutgoingBody, response: ResponseWriter): Promise<ForwardResult> {
    if (!this.isUp || this.open.size >= this.#options.mostOpen) return Promise.resolve('not-sent');
    return new Promise((settle) => {
      const forwarded = new ForwardedRequest(this, response, settle);
      forwarded.call = this.#multiplexer.call(request, body, forwarded);
      this.open.add(forwarded);
      response.onGone(() => forwarded.callerGone());
      this.#hasNewRequest = true;
      if (this.#next === 'nothing' || this.#next === 'later ping') this.#schedulePing();
    });
  }

  /** Call it for each message from the peer. Returns true if that ends a silence. */
  hear(): boolean {
    const wasSilent = this.#isSilent;
    this.#isSilent = false;
    if (this.#next === 'pong') this.#schedulePing();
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
    this.#multiplexer.ping();
    this.#expect(
      'pong',
      timeoutWithGrace(this.#options.clock, PING_TIMEOUT_MS, () => this.#onPingTimeout(heard)),
    );
  }

  #onPingTimeout(heardAtPing: number): void {
    if (this.#options.heard() !== heardAtPing) return this.#ping();
    this.#expect('nothing');
    this.#isSilent = true;
    for (const forwarded of this.open) {
      forwarded.call?.abort();
      forwarded.abort();
    }
    this.#options.onSilent?.();
  }
}
