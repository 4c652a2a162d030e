import type { HeaderMap, ResponseWriter } from '../../a2a/server/http-types.ts';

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

/** Passes a laptop's response to the caller, with only the headers that are safe. */
export class ResponseFilter implements ResponseWriter {
  readonly #response: ResponseWriter;
  #isEventStream = false;

  constructor(response: ResponseWriter) {
    this.#response = response;
  }

  send(status: number, headers: HeaderMap, body: string | Buffer): void {
    this.#response.send(status, safeHeaders(headers), body);
  }

  open(status: number, headers: HeaderMap): void {
    this.#isEventStream = headers['content-type'] === EVENT_STREAM;
    this.#response.open(status, safeHeaders(headers));
  }

  write(chunk: string | Buffer, taken?: () => void): number {
    return this.#response.write(chunk, taken);
  }

  end(): void {
    this.#response.end();
  }

  /**
   * An event stream ends cleanly, and its caller subscribes again. Any other response is aborted, so that a part
   * of it is not taken for the whole.
   */
  abort(): void {
    if (this.#isEventStream) this.#response.end();
    else this.#response.abort();
  }

  onGone(listener: () => void): void {
    this.#response.onGone(listener);
  }
}
