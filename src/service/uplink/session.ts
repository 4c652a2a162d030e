// One connection to the relay.
import { z } from 'zod';
import type { A2aRequestHandler } from '../../a2a/backend.ts';
import type { RelayStatus } from '../../contract/relay.ts';
import { SECOND } from '../../shared/clock.ts';
import { createKeyedSemaphore } from '../../shared/keyed-semaphore.ts';
import type { Inbox } from '../../inbox/inbox.ts';
import type { Membership } from '../../inbox/replication/membership.ts';
import { rpcRespond, rpcCall } from '../../tunnel/transport/rpc.ts';
import type { IncomingCall } from '../../tunnel/transport/calls.ts';
import type { Multiplexer } from '../../tunnel/transport/multiplexer.ts';
import { unpack } from '../../tunnel/transport/frames.ts';
import { sealingKeyPair } from '../../tunnel/keys.ts';
import { timeoutWithGrace } from '../../tunnel/timeout.ts';
import {
  collectReceipt,
  HEARTBEAT_MS,
  type LaptopCall,
  laptopCall,
  MAIL_BYTES,
  noAnswer,
  readyReceipt,
  signHello,
  welcome as welcomeSchema,
} from '../../tunnel/protocol.ts';
import { multiplexerOver, REPLACED } from '../../tunnel/transport/websocket.ts';
import type { dial } from './dial.ts';
import type { ReplayHeldRequests } from './replay.ts';
import { Publisher } from '../../inbox/replication/publisher.ts';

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
  /** Random at each start, so that the relay can tell a reconnect from a second laptop. */
  instance: string;
}

export class UplinkSession {
  roundTripMs: number | null = null;
  backlog: RelayStatus['backlog'] = null;
  /** How many held requests were left at the relay after the last drain. */
  stuckCount = 0;
  publisher: Publisher | undefined;
  /** Settles once it has closed, and all its work has ended. */
  readonly ended: Promise<{ isReplaced: boolean }>;
  readonly #parts: UplinkParts;
  readonly #multiplexer: Multiplexer;
  readonly #bytesRead: () => number;
  #isReady = false;
  #hasHadMail = false;
  #pingedAt = 0;
  /** How far this clock is ahead of the relay's. Negative if it is behind. */
  #clockAheadMs = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(parts: UplinkParts, { socket, bytesRead }: Awaited<ReturnType<typeof dial>>) {
    const closed = Promise.withResolvers<void>();
    let isReplaced = false;
    socket.on('close', (code) => (isReplaced = code === REPLACED));
    this.#parts = parts;
    this.#bytesRead = bytesRead;
    this.#multiplexer = multiplexerOver(socket, {
      dialled: true,
      mostCalls: MOST_CALLS,
      onCall: (request, call) => this.#answer(laptopCall.parse(request), call),
      onPong: () => this.#pong(),
      onClose: (fault) => {
        this.#cancelTimer?.();
        if (fault) parts.inbox.log.warn({ cause: fault.message }, 'the tunnel failed');
        closed.resolve();
      },
    });
    this.ended = closed.promise.then(() => this.publisher?.close()).then(() => ({ isReplaced }));
    this.#ping(TIMEOUT_MS);
  }

  get isConnected(): boolean {
    return this.#isReady && !this.#multiplexer.closed;
  }

  /** Proves that this inbox owns the handle, and joins the relay if this inbox had not. */
  async start(url: string, invite?: string): Promise<void> {
    const { inbox, membership, instance } = this.#parts;
    const { identity, settings, store } = inbox;
    const multiplexer = this.#multiplexer;
    const hello = signHello(identity.signing, await rpcCall(multiplexer, { op: 'challenge' }, z.string()), {
      host: new URL(url).hostname,
      handle: settings.get().handle,
      epoch: identity.epoch,
      instance,
      sealingKey: sealingKeyPair(identity.secret).publicKey,
      invite,
    });
    const welcome = await rpcCall(multiplexer, hello, welcomeSchema);
    const aheadMs = inbox.clock.now() - welcome.now;
    if (Math.abs(aheadMs) > CLOCK_TOLERANCE_MS) this.#clockAheadMs = aheadMs;
    const row = membership.get();
    if (row?.url !== url || row.baseUrl !== welcome.baseUrl)
      await store.write((tx) => {
        membership.join(tx, url, welcome.baseUrl);
        settings.set(tx, { handle: hello.handle, handleChosen: true });
      });
    this.publisher = new Publisher(inbox, membership, multiplexer, welcome);
    await this.publisher.start();
    const ready = rpcCall(
      multiplexer,
      { op: 'ready', clockAheadMs: Math.max(this.#clockAheadMs, 0) },
      readyReceipt,
    );
    // The relay allows few open calls, and one sender's mail must not wait for the whole backlog.
    const withPermits = createKeyedSemaphore();
    const disconnect = inbox.gate.connect({
      async collect(contactId) {
        await ready;
        const receipt = await withPermits([[contactId === null ? 'all' : 'one', 4]], () =>
          rpcCall(multiplexer, { op: 'collect', contactId }, collectReceipt),
        );
        return receipt.stuckContactIds;
      },
    });
    void this.ended.then(disconnect);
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
    if (request.op === 'mail')
      return void rpcRespond(call, this.#takeMail(request, call), (error) =>
        inbox.log.error({ err: error }, 'held mail could not be taken'),
      );
    const { op: _op, ...head } = request;
    void requestHandler.handle(inbox.tenant, { ...head, readBody: call.readBody }, call);
  }

  async #takeMail({ done, waiting }: { done: number; waiting: number }, call: IncomingCall): Promise<object> {
    const { inbox, replay } = this.#parts;
    this.#hasHadMail = true;
    const isLast = call.body?.length === 0;
    this.backlog = isLast ? null : { done, total: done + waiting };
    if (isLast) this.stuckCount = waiting;
    if (this.publisher) this.publisher.isDraining = !isLast && done + waiting > LARGE_BACKLOG;
    inbox.ownerEvents.changed('status');
    if (isLast) return { delivered: 0 };
    const delivered = await replay(unpack(await call.readBody(MAIL_BYTES)), this.#clockAheadMs);
    this.publisher?.soon();
    return { delivered };
  }
}
