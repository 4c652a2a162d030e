// The two ends of one call over a multiplexer.
import type { HeaderMap, ResponseWriter } from '../../shared/http/response-writer.ts';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { FlowWindow } from './flow-window.ts';
import type { Pacer } from './pacer.ts';
import { type Frame, ProtocolError, STREAM_HEADER } from './frames.ts';
import { NO_BYTES, bytesOf } from '../../shared/bytes.ts';
import { gather, type OutgoingBody, withinLimit } from './bodies.ts';

/** Takes the answer to an outgoing call: `send`, or `open`, `write`s and `end`; or `abort` at any point. */
export type ResponseReceiver = Omit<ResponseWriter, 'onGone'>;

/** What a call needs of its multiplexer. */
export interface FramePort {
  pacer: Pacer;
  send(frame: Frame): void;
  forget(id: number): void;
}

abstract class CallEnd {
  protected readonly id: number;
  protected readonly port: FramePort;
  protected isFinished = false;
  #flow: FlowWindow | undefined;

  constructor(id: number, port: FramePort) {
    this.id = id;
    this.port = port;
  }

  /** Made on first use, since most calls are one frame each way. */
  protected get flow(): FlowWindow {
    return (this.#flow ??= new FlowWindow(this.id, (frame) => this.sendFrame(frame), this.port.pacer));
  }

  protected sendFrame(frame: Frame): void {
    if (!this.isFinished) this.port.send(frame);
  }

  protected finish(): void {
    this.isFinished = true;
    this.port.forget(this.id);
    this.#flow?.close();
  }

  abort(): void {
    this.sendFrame({ type: 'abort', id: this.id });
    this.finish();
  }

  abstract receive(frame: Frame): void;
  /** Called when the peer aborts the call, or the multiplexer closes. */
  abstract lost(): void;
}

export class OutgoingCall extends CallEnd {
  readonly #receiver: ResponseReceiver;
  /** Set until the callee asks for it. */
  #body: OutgoingBody | undefined;
  #answered = false;

  constructor(id: number, port: FramePort, receiver: ResponseReceiver) {
    super(id, port);
    this.#receiver = receiver;
  }

  start(request: unknown, body: OutgoingBody): void {
    if (typeof body !== 'function' && body.length <= this.port.pacer.unpacedBytes)
      return this.sendFrame({ type: 'call', id: this.id, head: { more: false, what: request }, body });
    this.#body = body;
    this.sendFrame({ type: 'call', id: this.id, head: { more: true, what: request } });
  }

  receive(frame: Frame): void {
    const { body = NO_BYTES } = frame;
    if (frame.type === 'credit') this.flow.credit(frame.head.bytes);
    else if (frame.type === 'want' && this.#body) void this.#sendBody(this.#body, frame.head);
    else if (frame.type === 'answer' && !this.#answered) {
      const { more, status, headers } = frame.head;
      this.#answered = true;
      this.#body = undefined;
      if (more) return this.#receiver.open(status, headers);
      this.finish();
      this.#receiver.send(status, headers, body);
    } else if (frame.type === 'data' && this.#answered)
      this.#receiver.write(body, this.flow.received(body.length));
    else if (frame.type === 'end' && this.#answered) {
      this.finish();
      this.#receiver.end();
    } else throw new ProtocolError(`a ${frame.type} frame is out of order`);
  }

  lost(): void {
    this.finish();
    this.#receiver.abort();
  }

  async #sendBody(body: OutgoingBody, { limit, from = 0 }: { limit: number; from?: number }): Promise<void> {
    this.#body = undefined;
    let at = 0;
    try {
      for await (const chunk of typeof body === 'function' ? body(limit) : [withinLimit(body, limit)]) {
        const wanted = chunk.subarray(Math.max(from - at, 0));
        at += chunk.length;
        if (!this.isFinished) await new Promise<void>((taken) => this.flow.write(wanted, taken));
        if (this.isFinished) return;
      }
      this.flow.end(() => {});
    } catch (error) {
      const code = error instanceof IntrayError && error.code === 'too_large' ? error.code : 'unavailable';
      this.sendFrame({ type: 'unreadable', id: this.id, head: { code, message: messageOf(error) } });
    }
  }
}

/** A body on its way in. Its chunks are bounded by the call's credit, which each gives back once it has been read. */
interface Reading {
  chunks: { bytes: Buffer; giveCredit(): void }[];
  /** How many more bytes may come. */
  room: number;
  ending?: 'whole' | IntrayError;
  wake?(): void;
}

export class IncomingCall extends CallEnd implements ResponseWriter {
  /** Undefined for a body that did not fit in the `call` frame; `streamBody` asks for that. */
  readonly body: Buffer | undefined;
  #reading: Reading | undefined;
  #streamDescription: string | undefined;
  #gone = false;
  #goneListeners: (() => void)[] = [];

  constructor(id: number, port: FramePort, body: Buffer | undefined) {
    super(id, port);
    this.body = body;
  }

  /** This or `readBody` may be called once. A large body does not leave the caller until then. */
  async *streamBody(limit: number, from = 0): AsyncGenerator<Buffer> {
    if (this.body) return yield withinLimit(this.body, limit).subarray(from);
    if (this.isFinished) throw callerGone();
    const reading: Reading = (this.#reading = { chunks: [], room: limit - from });
    this.sendFrame({ type: 'want', id: this.id, head: { limit, from } });
    for (;;) {
      const chunk = reading.chunks.shift();
      if (chunk) {
        yield chunk.bytes;
        chunk.giveCredit();
      } else if (reading.ending === 'whole') return;
      else if (reading.ending) throw reading.ending;
      else await new Promise<void>((resolve) => (reading.wake = resolve));
    }
  }

  /** `onProgress` stops the read by throwing. */
  readonly readBody = async (limit: number, onProgress?: (receivedBytes: number) => void): Promise<Buffer> =>
    this.body ? withinLimit(this.body, limit) : gather(this.streamBody(limit), onProgress);

  receive(frame: Frame): void {
    if (frame.type === 'credit') return this.flow.credit(frame.head.bytes);
    const reading = this.#reading?.ending ? undefined : this.#reading;
    const { body: bytes = NO_BYTES } = frame;
    if (reading && frame.type === 'data' && (reading.room -= bytes.length) >= 0)
      reading.chunks.push({ bytes, giveCredit: this.flow.received(bytes.length) });
    else if (reading && frame.type === 'end') reading.ending = 'whole';
    else if (reading && frame.type === 'unreadable')
      reading.ending = new IntrayError(frame.head.code, frame.head.message);
    else throw new ProtocolError(`a ${frame.type} frame is out of order`);
    reading.wake?.();
  }

  override abort(): void {
    super.abort();
    this.lost();
  }

  lost(): void {
    this.finish();
    this.#gone = true;
    if (this.#reading) this.#reading.ending ??= callerGone();
    this.#reading?.wake?.();
    for (const listener of this.#goneListeners.splice(0)) listener();
  }

  onGone(listener: () => void): void {
    if (this.#gone) listener();
    else this.#goneListeners.push(listener);
  }

  onTaken(listener: () => void): void {
    if (this.isFinished) return listener();
    const taken = new Promise<void>((resolve) => {
      this.onGone(resolve);
      this.flow.write(NO_BYTES, resolve);
    });
    void taken.then(listener);
  }

  send(status: number, headers: HeaderMap, text: string | Buffer): void {
    const body = bytesOf(text);
    if (body.length <= this.port.pacer.unpacedBytes) {
      this.sendFrame({ type: 'answer', id: this.id, head: { more: false, status, headers }, body });
      return this.finish();
    }
    this.open(status, headers);
    this.write(body);
    this.end();
  }

  describeStream(json: string): void {
    this.#streamDescription = json;
  }

  open(status: number, given: HeaderMap): void {
    const headers = { [STREAM_HEADER]: this.#streamDescription, ...given };
    this.sendFrame({ type: 'answer', id: this.id, head: { more: true, status, headers } });
  }

  write(chunk: string | Buffer, taken?: () => void): number {
    return this.isFinished ? 0 : this.flow.write(bytesOf(chunk), taken);
  }

  end(): void {
    this.flow.end(() => this.finish());
  }
}

function callerGone(): IntrayError {
  return new IntrayError('unavailable', 'The connection closed before the whole request had come.');
}
