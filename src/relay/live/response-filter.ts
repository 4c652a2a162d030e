import type { HeaderMap } from '../../a2a/server/http-types.ts';
import { ForwardingWriter } from './forwarding-writer.ts';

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
export class ResponseFilter extends ForwardingWriter {
  override send(status: number, headers: HeaderMap, body: string | Buffer): void {
    this.response.send(status, safeHeaders(headers), body);
  }

  override open(status: number, headers: HeaderMap): void {
    this.response.open(status, safeHeaders(headers));
  }
}
