// One HTTP request and its answer, apart from how they travel: a socket, tunnel frames or held mail.
import type { HeaderMap, ResponseWriter } from '../../shared/http/response-writer.ts';

export type { HeaderMap, ResponseWriter };

/** Given to a request where it first enters, and never read from a header. */
export interface Arrival {
  at: number;
  /** The random value behind ids that the caller left out. */
  nonce: string;
  clientAddress: string | null;
  /** Set when the relay admitted and acknowledged it while the laptop was away. */
  held?: { agentId: string; contactId: string };
}

export interface IncomingRequest {
  method: string;
  /** The path and query, from `/a2a/` or `/.well-known/` on. */
  url: string;
  headers: HeaderMap;
  arrival: Arrival;
  /**
   * Rejects with a `too_large` refusal as soon as the body is known to pass the limit.
   * `onProgress` hears the total so far, and stops the read by throwing.
   */
  readBody(limitBytes: number, onProgress?: (receivedBytes: number) => void): Promise<Buffer>;
}
