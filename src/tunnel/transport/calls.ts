// The two ends of one call over a multiplexer.
import type { HeaderMap, ResponseWriter } from '../../shared/http/response-writer.ts';
import { formatBytes } from '../../shared/limits.ts';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { FlowWindow } from './flow-window.ts';
import { CHUNK_BYTES, type Frame, NO_BYTES, ProtocolError, STREAM_HEADER } from './frames.ts';

/** Rejects with a `too_large` error for a body over the limit. `onProgress` stops the read by throwing. */
export type ReadBody = (limitBytes: number, onProgress?: (receivedBytes: number) => void) => Promise<Buffer>;

/** Takes the answer to an outgoing call: `send`, or `open`, `write`s and `end`; or `abort` at any point. */
export type ResponseReceiver = Omit<ResponseWriter, 'onGone'>;

/** What a call needs of its multiplexer. */
export interface FramePort {
  send(frame: Frame): void;
  forget(id: number): void;
}

export function withinLimit(body: Buffer, limitBytes: number): Buffer {
  if (body.length <= limitBytes) return body;
  throw new IntrayError('too_large', `The request is over the limit of ${formatBytes(limitBytes)}.`);
}

const bytesOf = (chunk: string | Buffer): Buffer => (typeof chunk === 'string' ? Buffer.from(chunk) : chunk);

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
    return (this.#flow ??= new FlowWindow(this.id, (frame) => this.sendFrame(frame)));
  }

  protected sendFrame(frame: Frame): void {
    if (!this.isFinished) this.port.send(frame);
  }

  protected finish(): void {
    this.isFinished = true;
    this.port.forget(this.id);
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
  #readBody: ReadBody | undefined;
  #answered = false;

  constructor(id: number, port: FramePort, receiver: ResponseReceiver) {
    super(id, port);
    this.#receiver = receiver;
  }

  start(request: unknown, body: Buffer | ReadBody): void {
    if (typeof body !== 'function' && body.length <= CHUNK_BYTES)
      return this.sendFrame({ type: 'call', id: this.id, head: { more: false, what: request }, body });
    this.#readBody = typeof body === 'function' ? body : async (limit) => withinLimit(body, limit);
    this.sendFrame({ type: 'call', id: this.id, head: { more: true, what: request } });
  }

  receive(frame: Frame): void {
    const { body = NO_BYTES } = frame;
    if (frame.type === 'credit') this.flow.credit(frame.head.bytes);
    else if (frame.type === 'want' && this.#readBody) void this.#sendBody(this.#readBody, frame.head.limit);
    else if (frame.type === 'answer' && !this.#answered) {
      const { more, status, headers } = frame.head;
      this.#answered = true;
      this.#readBody = undefined;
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

  async #sendBody(readBody: ReadBody, limit: number): Promise<void> {
    this.#readBody = undefined;
    try {
      this.flow.write(await readBody(limit));
      this.flow.end(() => {});
    } catch (error) {
      const code = error instanceof IntrayError && error.code === 'too_large' ? error.code : 'unavailable';
      this.sendFrame({ type: 'unreadable', id: this.id, head: { code, message: messageOf(error) } });
    }
  }
}

interface Reading extends PromiseWithResolvers<Buffer> {
  /** Null once the reader has given up, while chunks may still be on their way. */
  chunks: Buffer[] | null;
  received: number;
  limit: number;
  onProgress: Parameters<ReadBody>[1];
}

export class IncomingCall extends CallEnd implements ResponseWriter {
  /** Undefined for a body that did not fit in the `call` frame; `readBody` asks for that. */
  readonly body: Buffer | undefined;
  #reading: Reading | undefined;
  #streamDescription: string | undefined;
  #gone = false;
  #goneListeners: (() => void)[] = [];

  constructor(id: number, port: FramePort, body: Buffer | undefined) {
    super(id, port);
    this.body = body;
  }

  /** May be called once. A large body does not leave the caller until then. */
  readonly readBody: ReadBody = async (limit, onProgress) => {
    if (this.body) return withinLimit(this.body, limit);
    if (this.isFinished) throw callerGone();
    this.#reading = { ...Promise.withResolvers<Buffer>(), chunks: [], received: 0, limit, onProgress };
    this.sendFrame({ type: 'want', id: this.id, head: { limit } });
    return this.#reading.promise;
  };

  receive(frame: Frame): void {
    if (frame.type === 'credit') return this.flow.credit(frame.head.bytes);
    const reading = this.#reading;
    const { body = NO_BYTES } = frame;
    if (reading && frame.type === 'data' && reading.received + body.length <= reading.limit)
      return this.#take(reading, body);
    if (reading && frame.type === 'end') reading.resolve(Buffer.concat(reading.chunks ?? []));
    else if (reading && frame.type === 'unreadable')
      reading.reject(new IntrayError(frame.head.code, frame.head.message));
    else throw new ProtocolError(`a ${frame.type} frame is out of order`);
    this.#reading = undefined;
  }

  #take(reading: Reading, chunk: Buffer): void {
    const giveCredit = this.flow.received(chunk.length);
    reading.received += chunk.length;
    if (!reading.chunks) return;
    try {
      reading.onProgress?.(reading.received);
      reading.chunks.push(chunk);
      giveCredit();
    } catch (error) {
      reading.chunks = null;
      reading.reject(error);
    }
  }

  override abort(): void {
    super.abort();
    this.lost();
  }

  lost(): void {
    this.finish();
    this.#gone = true;
    this.#reading?.reject(callerGone());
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
    if (body.length <= CHUNK_BYTES) {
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
