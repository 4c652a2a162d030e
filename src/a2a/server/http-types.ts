// One HTTP request and its answer, apart from how they travel: a socket or tunnel frames.
import type { HeaderMap, ResponseWriter } from '../../shared/http/response-writer.ts';

export type { HeaderMap, ResponseWriter };

/** Given to a request where it first enters, and never read from a header. */
export interface Arrival {
  at: number;
  /** The random value behind ids that the caller left out. */
  nonce: string;
  clientAddress: string | null;
}

export interface RequestHead {
  method: string;
  /** The path and query, from `/a2a/` or `/.well-known/` on. */
  url: string;
  headers: HeaderMap;
  arrival: Arrival;
}

export interface IncomingRequest extends RequestHead {
  /** The relay sent it to the laptop and got no answer, so the laptop may have applied it. */
  wasForwarded?: boolean;
  /**
   * Rejects with a `too_large` error as soon as the body is known to pass the limit.
   * `onProgress` gets the total so far, and stops the read by throwing.
   */
  readBody(limitBytes: number, onProgress?: (receivedBytes: number) => void): Promise<Buffer>;
  /** Takes the place of `readBody` for a large body. It reads no faster than it is asked, and fails in the same ways. */
  streamBody?(this: void, limitBytes: number): AsyncIterable<Buffer>;
}
