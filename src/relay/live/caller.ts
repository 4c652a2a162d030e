// The caller's side of a request that is passed to a laptop.
import type { IncomingRequest } from '../../a2a/server/http-types.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { RelayLimits } from '../../contract/relay.ts';
import { type Outlet, type ReadBody, withinLimit } from '../../tunnel/transport/calls.ts';
import { CHUNK_BYTES, type HeaderMap, NO_BYTES } from '../../tunnel/transport/frames.ts';
import { LIMITS } from '../../shared/limits.ts';

/** The memory of large bodies, which are kept until the laptop answers in case it never does. */
export class BodyBudget {
  readonly #limits: RelayLimits;
  readonly #byHandle = new Map<string, number>();
  #total = 0;

  constructor(limits: RelayLimits) {
    this.#limits = limits;
  }

  /** A negative amount gives memory back. */
  take(handle: string, bytes: number): void {
    const own = (this.#byHandle.get(handle) ?? 0) + bytes;
    if (bytes > 0 && (own > this.#limits.ownerBodyBytes || this.#total + bytes > this.#limits.bodyBytes))
      throw new IntrayError('unavailable', 'The relay is receiving too much at once. Try again shortly.', {
        retryAfterSeconds: 5,
      });
    this.#total += bytes;
    if (own === 0) this.#byHandle.delete(handle);
    else this.#byHandle.set(handle, own);
  }
}

/** A body that is read once, for the laptop and then, if need be, for the away path. */
export class KeptBody {
  readonly #request: IncomingRequest;
  readonly #handle: string;
  readonly #budget: BodyBudget;
  #reading: Promise<Buffer> | undefined;
  #taken = 0;
  #isReleased = false;

  constructor(request: IncomingRequest, handle: string, budget: BodyBudget) {
    this.#request = request;
    this.#handle = handle;
    this.#budget = budget;
  }

  /** A small body travels with its request. A large one stays with the caller until the laptop has admitted it. */
  offer(): Promise<Buffer> | Buffer | ReadBody {
    const { method, headers, readBody } = this.#request;
    if (method !== 'POST') return NO_BYTES;
    if (Number(headers['content-length']) <= CHUNK_BYTES) return (this.#reading = readBody(CHUNK_BYTES));
    return (limit) =>
      (this.#reading = readBody(Math.min(limit, LIMITS.requestBytes), (received) => this.#grow(received)));
  }

  forAwayPath(): IncomingRequest {
    const reading = this.#reading;
    if (!reading) return this.#request;
    const { method, url, headers, arrival } = this.#request;
    return { method, url, headers, arrival, readBody: async (limit) => withinLimit(await reading, limit) };
  }

  release(): void {
    this.#isReleased = true;
    this.#reading = undefined;
    if (this.#taken > 0) this.#budget.take(this.#handle, -this.#taken);
  }

  #grow(received: number): void {
    if (this.#isReleased) throw new IntrayError('unavailable', 'The request has been answered.');
    this.#budget.take(this.#handle, received - this.#taken);
    this.#taken = received;
  }
}

const PASSED_HEADERS = [
  'cache-control',
  'etag',
  'last-modified',
  'retry-after',
  'vary',
  'www-authenticate',
  'x-accel-buffering',
];
const EVENT_STREAM = 'text/event-stream';
const MEDIA_TYPES = new Set([EVENT_STREAM, 'application/json', 'application/a2a+json']);
const HEADER_VALUE = /^[ -~]*$/;

/** All owners share the relay's origin, so none may put a page, a cookie or a redirect on it. */
function safeHeaders(given: HeaderMap): HeaderMap {
  const type = given['content-type'] ?? '';
  const headers: HeaderMap = {
    'content-type': MEDIA_TYPES.has(type) ? type : 'application/json',
    'x-content-type-options': 'nosniff',
  };
  for (const name of PASSED_HEADERS) {
    const value = given[name];
    if (value !== undefined && HEADER_VALUE.test(value)) headers[name] = value;
  }
  return headers;
}

/** A laptop's answer on its way out. */
export class CallerOutlet implements Outlet {
  readonly #reply: Outlet;
  #isEventStream = false;

  constructor(reply: Outlet) {
    this.#reply = reply;
  }

  send(status: number, headers: HeaderMap, body: string | Buffer): void {
    this.#reply.send(status, safeHeaders(headers), body);
  }

  open(status: number, headers: HeaderMap): void {
    this.#isEventStream = headers['content-type'] === EVENT_STREAM;
    this.#reply.open(status, safeHeaders(headers));
  }

  write(chunk: string | Buffer, taken?: () => void): number {
    return this.#reply.write(chunk, taken);
  }

  end(): void {
    this.#reply.end();
  }

  /** A stream may end at any point, and its caller subscribes again. Half of any other answer must not pass for all. */
  abort(): void {
    if (this.#isEventStream) this.#reply.end();
    else this.#reply.abort();
  }

  onGone(listener: () => void): void {
    this.#reply.onGone(listener);
  }
}
