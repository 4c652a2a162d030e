// A request and its answer over Node's HTTP server.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { IntrayError } from '../../shared/errors.ts';
import type { Clock } from '../../shared/clock.ts';
import { tooLarge } from './error-responses.ts';
import type { Arrival, HeaderMap, IncomingRequest, ResponseWriter } from './http-types.ts';
import { HTTP_LIMITS } from '../http-limits.ts';

function cutShort(): IntrayError {
  return new IntrayError('invalid_request', 'The connection closed before the whole body had come.');
}

/** Returns the length that the sender declared, or NaN. */
function askForBody(response: ServerResponse, limitBytes: number): number {
  const { headers, destroyed } = response.req;
  const declared = Number(headers['content-length']);
  if (declared > limitBytes) throw tooLarge(limitBytes);
  if (destroyed) throw cutShort();
  if (headers.expect !== undefined) response.writeContinue();
  return declared;
}

async function* streamBody(response: ServerResponse, limitBytes: number): AsyncGenerator<Buffer> {
  askForBody(response, limitBytes);
  let received = 0;
  try {
    // The connection outlives a refused body, so that its sender gets the error.
    for await (const chunk of response.req.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if ((received += chunk.length) > limitBytes) break;
      yield chunk;
    }
  } catch {
    throw cutShort();
  } finally {
    // A relay stops reading only after it has answered. Unless the rest is dropped, the connection's next request hangs.
    if (response.writableEnded) response.req.resume();
  }
  if (received > limitBytes) throw tooLarge(limitBytes);
}

export function socketRequest(response: ServerResponse, arrival: Arrival): IncomingRequest {
  const { req } = response;
  // Only Set-Cookie is ever a list.
  const headers = req.headers as HeaderMap;
  const readBody: IncomingRequest['readBody'] = async (limitBytes, onProgress) => {
    const declared = askForBody(response, limitBytes);
    if (!req.complete || req.readableLength !== declared)
      return collect(req, declared, limitBytes, onProgress);
    // A small body has usually come with its headers.
    onProgress?.(declared);
    return (req.read() as Buffer | null) ?? Buffer.alloc(0);
  };
  return {
    method: req.method ?? 'GET',
    url: req.url ?? '/',
    headers,
    arrival,
    readBody,
    streamBody: (limitBytes) => streamBody(response, limitBytes),
  };
}

function collect(
  message: IncomingMessage,
  declared: number,
  limitBytes: number,
  onProgress?: (receivedBytes: number) => void,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    // Gathering a large body's chunks and then joining them would hold it twice.
    const whole = declared > HTTP_LIMITS.smallBodyBytes ? Buffer.allocUnsafe(declared) : null;
    const chunks: Buffer[] = [];
    let received = 0;
    // A listener left behind would keep the body for as long as its stream stays open.
    const detach = (): unknown => message.off('data', onData).off('end', onEnd).off('close', onClose);
    const onData = (chunk: Buffer): void => {
      try {
        received += chunk.length;
        if (received > limitBytes) throw tooLarge(limitBytes);
        onProgress?.(received);
        if (whole) chunk.copy(whole, received - chunk.length);
        else chunks.push(chunk);
      } catch (error) {
        detach();
        reject(error);
      }
    };
    const onEnd = (): void => {
      detach();
      resolve(whole ?? (chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, received)));
    };
    const onClose = (): void => reject(cutShort());
    message.on('data', onData).on('end', onEnd).on('close', onClose);
  });
}

/** A socket that is only waiting for its answer is not stalled. */
function dropIfStalled(this: ServerResponse): void {
  if (!this.req.complete || this.writableLength > 0) this.destroy();
}

export class SocketResponseWriter implements ResponseWriter {
  readonly #response: ServerResponse;
  readonly #clock: Clock;

  constructor(response: ServerResponse, clock: Clock) {
    this.#response = response.on('timeout', dropIfStalled);
    this.#clock = clock;
  }

  send(status: number, headers: HeaderMap, body: string | Buffer): void {
    const response = this.#response;
    if (response.headersSent) return this.abort();
    const length = status === 304 ? null : { 'content-length': Buffer.byteLength(body) };
    response.writeHead(status, { ...headers, ...length }).end(body);
    if (!response.req.complete && response.req.method === 'POST') this.#linger();
  }

  open(status: number, headers: HeaderMap): void {
    this.#response.writeHead(status, headers).flushHeaders();
  }

  /** `taken` is called once the chunk has left for the reader. */
  write(chunk: string | Buffer, taken?: () => void): number {
    this.#response.write(chunk, taken);
    return this.#response.writableLength;
  }

  end(): void {
    this.#response.end();
  }

  abort(): void {
    this.#response.destroy();
  }

  onGone(listener: () => void): void {
    this.#onceClosed(() => {
      if (!this.#response.writableEnded) listener();
    });
  }

  onTaken(listener: () => void): void {
    const response = this.#response;
    if (!response.writableEnded && !response.writableNeedDrain) return listener();
    const taken = new Promise<void>((resolve) => {
      response.once('drain', resolve);
      this.#onceClosed(resolve);
    });
    void taken.then(listener);
  }

  #onceClosed(listener: () => void): void {
    const response = this.#response;
    const { socket } = response.req;
    if (response.destroyed || socket.destroyed) return listener();
    if (response.socket) return void response.on('close', listener);
    // An answer that is queued behind another on its connection gets no event when the connection closes.
    socket.setMaxListeners(0).on('close', listener);
    response.on('socket', () => {
      socket.off('close', listener);
      response.on('close', listener);
    });
  }

  /** Node reads and drops the rest of a refused body. This bounds for how long. */
  #linger(): void {
    const { req } = this.#response;
    const { socket } = req;
    if (socket.destroyed) return;
    const cancel = this.#clock.after(HTTP_LIMITS.lingerMs, () => socket.destroy());
    const done = (): void => {
      cancel();
      socket.off('close', done);
    };
    socket.on('close', done);
    req.on('end', done).resume();
  }
}
