import type { HeaderMap, ResponseWriter } from '../../a2a/server/http-types.ts';

const PASSED_HEADERS = [
  'allow',
  'cache-control',
  'etag',
  'last-modified',
  'retry-after',
  'vary',
  'www-authenticate',
  'x-accel-buffering',
];
const MEDIA_TYPES = new Set(['text/event-stream', 'application/json', 'application/a2a+json']);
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

  constructor(response: ResponseWriter) {
    this.#response = response;
  }

  send(status: number, headers: HeaderMap, body: string | Buffer): void {
    this.#response.send(status, safeHeaders(headers), body);
  }

  open(status: number, headers: HeaderMap): void {
    this.#response.open(status, safeHeaders(headers));
  }

  write(chunk: string | Buffer, taken?: () => void): number {
    return this.#response.write(chunk, taken);
  }

  end(): void {
    this.#response.end();
  }

  abort(): void {
    this.#response.abort();
  }

  onGone(listener: () => void): void {
    this.#response.onGone(listener);
  }
}
