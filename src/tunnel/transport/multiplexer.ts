import { countGarbage } from '../../shared/garbage.ts';
import { IncomingCall, type FramePort, OutgoingCall, type ResponseReceiver } from './calls.ts';
import type { OutgoingBody } from './bodies.ts';
import { CHUNK_BYTES, decodeFrames, encodeFrame, type Frame, ProtocolError } from './frames.ts';
import { Pacer } from './pacer.ts';

/** An ordered, reliable pipe for messages: a WebSocket, or a session between two relay nodes. */
export interface Transport {
  send(batch: Buffer): void;
  close(): void;
  /** True once nothing more can be sent, which may be known before the transport reports that it has closed. */
  isClosing?(): boolean;
}

export interface MultiplexerOptions {
  /** The end that dialled numbers its calls with odd ids. */
  dialled: boolean;
  /** How many calls the peer may have open. */
  mostCalls: number;
  onCall(request: unknown, call: IncomingCall): void;
  /** Called for every message from the peer, as a sign of life. */
  onHeard?(): void;
  onPong?(): void;
  /** `fault` is set when the peer broke the protocol. */
  onClose(fault?: Error): void;
}

/**
 * Runs many calls at once, in both directions, over one transport. Frames of one event-loop tick are sent
 * together.
 */
export class Multiplexer {
  readonly #transport: Transport;
  readonly #options: MultiplexerOptions;
  readonly #outgoing = new Map<number, OutgoingCall>();
  readonly #incoming = new Map<number, IncomingCall>();
  readonly #pacer = new Pacer(() => performance.now());
  readonly #port: FramePort = {
    pacer: this.#pacer,
    send: (frame) => this.#send(frame),
    forget: (id) => void this.#callsFor(id).delete(id),
  };
  #nextId: number;
  #batch: Buffer[] = [];
  #batchBytes = 0;
  #flushing = false;
  #closed = false;

  constructor(transport: Transport, options: MultiplexerOptions) {
    this.#transport = transport;
    this.#options = options;
    this.#nextId = options.dialled ? 1 : 2;
  }

  get closed(): boolean {
    return this.#closed;
  }

  get canSend(): boolean {
    return !this.#closed && !this.#transport.isClosing?.();
  }

  /**
   * The receiver's `abort` is called if the peer aborts or the multiplexer closes, but not by the result's own
   * `abort`.
   */
  call(request: unknown, body: OutgoingBody, receiver: ResponseReceiver): { abort(): void } {
    const call = new OutgoingCall(this.#nextId, this.#port, receiver);
    if (this.#closed) queueMicrotask(() => call.lost());
    else this.#outgoing.set(this.#nextId, call);
    this.#nextId = (this.#nextId + 2) >>> 0;
    call.start(request, body);
    return call;
  }

  ping(): void {
    this.#send({ type: 'ping', id: 0 });
  }

  /** Never throws: a bad message closes this multiplexer and nothing else. */
  receive(batch: Buffer): void {
    if (this.#closed) return;
    try {
      this.#options.onHeard?.();
      const frames = decodeFrames(batch);
      const bytes = frames.reduce(
        (sum, { type, body }) => sum + (type === 'data' ? (body?.length ?? 0) : 0),
        0,
      );
      if (bytes > 0) this.#send({ type: 'received', id: 0, head: { bytes } });
      countGarbage(bytes);
      for (const frame of frames) if (!this.#closed) this.#dispatch(frame);
    } catch (error) {
      this.close(error instanceof ProtocolError ? error : new ProtocolError('a frame could not be used'));
    }
  }

  close(fault?: Error): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#flush();
    this.#transport.close();
    this.#options.onClose(fault);
    for (const call of [...this.#outgoing.values(), ...this.#incoming.values()]) call.lost();
  }

  #callsFor(id: number): Map<number, OutgoingCall | IncomingCall> {
    return id % 2 === this.#nextId % 2 ? this.#outgoing : this.#incoming;
  }

  #dispatch(frame: Frame): void {
    if (frame.type === 'ping') return this.#send({ type: 'pong', id: 0 });
    if (frame.type === 'pong') return this.#options.onPong?.();
    if (frame.type === 'received') return this.#pacer.confirmed(frame.head.bytes);
    const calls = this.#callsFor(frame.id);
    // A frame for an unknown call is ignored, because the peer sent it before it learned that the call had ended.
    if (frame.type === 'abort') return calls.get(frame.id)?.lost();
    if (frame.type !== 'call') return calls.get(frame.id)?.receive(frame);
    if (calls !== this.#incoming || calls.has(frame.id)) throw new ProtocolError('a call has a bad id');
    if (calls.size >= this.#options.mostCalls) throw new ProtocolError('too many calls at once');
    const call = new IncomingCall(frame.id, this.#port, frame.head.more ? undefined : frame.body);
    calls.set(frame.id, call);
    this.#options.onCall(frame.head.what, call);
  }

  #send(frame: Frame): void {
    if (this.#closed) return;
    const bytes = encodeFrame(frame);
    this.#batch.push(bytes);
    this.#batchBytes += bytes.length;
    if (frame.type === 'data') {
      this.#pacer.sent(frame.body?.length ?? 0);
      countGarbage(bytes.length);
    }
    // The peer sees only whole messages, so on a slow line each must be short.
    if (this.#batchBytes >= (frame.type === 'data' ? this.#pacer.chunkBytes : CHUNK_BYTES))
      return this.#flush();
    if (this.#flushing) return;
    this.#flushing = true;
    setImmediate(() => {
      this.#flushing = false;
      this.#flush();
    });
  }

  #flush(): void {
    const [first, second] = this.#batch;
    if (!first) return;
    const batch = second ? Buffer.concat(this.#batch, this.#batchBytes) : first;
    this.#batch = [];
    this.#batchBytes = 0;
    this.#transport.send(batch);
  }
}
