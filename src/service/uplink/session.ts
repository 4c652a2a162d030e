// One connection to the relay.
import type { A2aRequestHandler } from '../../a2a/backend.ts';
import type { RelayStatus } from '../../contract/relay.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import { createKeyedSemaphore } from '../../shared/keyed-semaphore.ts';
import type { Inbox } from '../../inbox/inbox.ts';
import type { Membership } from '../../inbox/replication/membership.ts';
import { rpcRespond, rpcCall } from '../../tunnel/transport/rpc.ts';
import type { IncomingCall } from '../../tunnel/transport/calls.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { timeoutWithGrace } from '../../tunnel/timeout.ts';
import {
  collectAnswer,
  HEARTBEAT_MS,
  type LaptopCall,
  laptopCall,
  type MailCall,
  noAnswer,
  readyAnswer,
} from '../../tunnel/protocol.ts';
import { multiplexerOver } from '../../tunnel/transport/websocket.ts';
import type { dial } from './dial.ts';
import { type DialOptions, greet } from './greeting.ts';
import { Recovery } from '../../inbox/replication/recovery.ts';
import { REPLICAS_CALL_BYTES } from '../../tunnel/task-replica.ts';
import { TokenReporter } from '../../inbox/replication/token-reporter.ts';
import type { ReplayHeldRequests } from './replay.ts';
import { Publisher } from '../../inbox/replication/publisher.ts';
import { z } from 'zod';
import { applyAwayReport } from '../../inbox/replication/away-report.ts';
import { awayReport } from '../../tunnel/away-report.ts';

const TIMEOUT_MS = 10 * SECOND;
/** After a wake the socket is most likely dead, and a needless new one costs little. */
const WAKE_TIMEOUT_MS = SECOND;
/** A smaller difference between the two clocks may be the time that a message took. */
const CLOCK_TOLERANCE_MS = 10 * SECOND;
const LARGE_BACKLOG = 200;
const MOST_CALLS = 100_000;

export interface UplinkParts {
  inbox: Inbox;
  requestHandler: A2aRequestHandler;
  membership: Membership;
  replay: ReplayHeldRequests;
}

export class UplinkSession {
  roundTripMs: number | null = null;
  backlog: RelayStatus['backlog'] = null;
  /** How many held requests were left at the relay after the last drain. */
  stuckCount = 0;
  publisher: Publisher | undefined;
  /** Set if this inbox was behind when it connected. */
  recovery: Recovery | undefined;
  /** Settles once it has closed, and all its work has ended. */
  readonly ended: Promise<void>;
  readonly #parts: UplinkParts;
  readonly #multiplexer: Multiplexer;
  readonly #bytesRead: () => number;
  readonly #closed: Promise<void>;
  /** Batches of held mail that are being downloaded or replayed. They go on with what had arrived at the close. */
  readonly #batches = new Set<Promise<void>>();
  #reporter: TokenReporter | undefined;
  #isReady = false;
  #hasHadMail = false;
  #pingedAt = 0;
  /** How far this clock is ahead of the relay's. Negative if it is behind. */
  #clockAheadMs = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(parts: UplinkParts, { socket, bytesRead }: Awaited<ReturnType<typeof dial>>) {
    const closed = Promise.withResolvers<void>();
    this.#parts = parts;
    this.#bytesRead = bytesRead;
    this.#multiplexer = multiplexerOver(socket, {
      dialled: true,
      mostCalls: MOST_CALLS,
      onCall: (request, call) => this.#answer(laptopCall.parse(request), call),
      onPong: () => this.#pong(),
      onClose: (fault) => {
        this.#cancelTimer?.();
        this.#reporter?.close();
        if (fault) parts.inbox.log.warn({ cause: fault.message }, 'the tunnel failed');
        closed.resolve();
      },
    });
    this.#closed = closed.promise.then(() => this.publisher?.close());
    this.ended = this.#closed.then(async () => void (await Promise.all(this.#batches)));
    this.#ping(TIMEOUT_MS);
  }

  get isConnected(): boolean {
    return this.#isReady && !this.#multiplexer.closed;
  }

  /** Proves that this inbox owns the handle, and joins the relay if this inbox had not. Throws if it is behind. */
  async start(url: string, options: DialOptions): Promise<void> {
    const { inbox, membership } = this.#parts;
    const multiplexer = this.#multiplexer;
    const { welcome, position } = await greet(inbox, multiplexer, url, options);
    const aheadMs = inbox.clock.now() - welcome.now;
    if (Math.abs(aheadMs) > CLOCK_TOLERANCE_MS) this.#clockAheadMs = aheadMs;
    if (membership.get()?.mustRecover) {
      this.recovery = new Recovery(inbox, membership);
      await this.recovery.run(multiplexer, welcome);
    }
    if (multiplexer.closed) throw new IntrayError('unavailable', 'The connection was lost.');
    this.#reporter = new TokenReporter(inbox, membership.tokens, multiplexer, position);
    this.publisher = new Publisher(inbox, membership, multiplexer, welcome, this.#reporter);
    await this.publisher.start();
    await applyAwayReport(inbox, await rpcCall(multiplexer, { op: 'report' }, awayReport));
    const ready = rpcCall(
      multiplexer,
      { op: 'ready', clockAheadMs: Math.max(this.#clockAheadMs, 0) },
      readyAnswer,
    );
    // The relay allows few open calls, and one sender's mail must not wait for the whole backlog.
    const withPermits = createKeyedSemaphore();
    const disconnect = inbox.gate.connect({
      async collect(contactId) {
        await ready;
        const answer = await withPermits([[contactId === null ? 'all' : 'one', 4]], () =>
          rpcCall(multiplexer, { op: 'collect', contactId }, collectAnswer),
        );
        return answer.stuckContactIds;
      },
      time: () => rpcCall(multiplexer, { op: 'time' }, z.number()),
    });
    void this.#closed.then(disconnect);
    const { waiting } = await ready;
    if (!this.#hasHadMail && waiting > 0) this.backlog = { done: 0, total: waiting };
    this.#isReady = true;
  }

  /** Resolves once the relay has handed over all its mail and takes no more. */
  async leave(): Promise<void> {
    await this.publisher?.close();
    await rpcCall(this.#multiplexer, { op: 'leave' }, noAnswer);
  }

  /** Closes it unless the relay answers promptly. */
  check(): void {
    if (!this.#multiplexer.closed) this.#ping(WAKE_TIMEOUT_MS);
  }

  close(): void {
    this.#multiplexer.close();
  }

  #ping(timeoutMs: number): void {
    const heard = this.#bytesRead();
    this.#pingedAt = performance.now();
    this.#multiplexer.ping();
    this.#cancelTimer?.();
    this.#cancelTimer = timeoutWithGrace(this.#parts.inbox.clock, timeoutMs, () =>
      this.#bytesRead() === heard ? this.close() : this.#ping(TIMEOUT_MS),
    );
  }

  #pong(): void {
    const { clock, ownerEvents } = this.#parts.inbox;
    this.roundTripMs = Math.round((performance.now() - this.#pingedAt) * 10) / 10;
    this.#cancelTimer?.();
    this.#cancelTimer = clock.after(HEARTBEAT_MS, () => this.#ping(TIMEOUT_MS));
    ownerEvents.changed('status');
  }

  #answer(request: LaptopCall, call: IncomingCall): void {
    const { requestHandler, inbox } = this.#parts;
    if (request.op === 'mail') {
      const batch = rpcRespond(call, this.#takeMail(request, call), (error) =>
        inbox.log.error({ err: error }, 'held mail could not be taken'),
      ).finally(() => this.#batches.delete(batch));
      return void this.#batches.add(batch);
    }
    if (request.op !== 'request')
      return void rpcRespond(call, this.#takeBack(request.op, call), (error) =>
        inbox.log.error({ err: error }, 'recovery from the relay failed'),
      );
    const { op: _op, ...head } = request;
    const streamBody = (limit: number): AsyncIterable<Buffer> => call.streamBody(limit);
    void requestHandler.handle(inbox.tenant, { ...head, readBody: call.readBody, streamBody }, call);
  }

  async #takeBack(op: 'replicas' | 'restrictions', call: IncomingCall): Promise<void> {
    const body = await call.readBody(REPLICAS_CALL_BYTES);
    if (op === 'replicas') this.recovery?.takeReplicas(body);
    else this.recovery?.takeRestrictions(body);
  }

  async #takeMail(offer: MailCall, call: IncomingCall): Promise<object> {
    const { done, waiting } = offer;
    const { inbox, replay } = this.#parts;
    this.#hasHadMail = true;
    const isLast = call.body?.length === 0;
    this.backlog = isLast ? null : { done, total: done + waiting };
    if (isLast) this.stuckCount = waiting;
    if (this.publisher) this.publisher.isDraining = !isLast && done + waiting > LARGE_BACKLOG;
    inbox.ownerEvents.changed('status');
    const delivered = await replay(offer, call, this.#clockAheadMs);
    if (isLast) return { delivered };
    this.publisher?.soon();
    // Once the relay deletes this mail, only its token says that an older copy lacks it.
    await this.#reporter?.confirm();
    return { delivered };
  }
}
