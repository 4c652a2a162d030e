// One HTTP request and its answer, apart from how they travel: a socket, tunnel frames or held mail.

/** Lower-case names. */
export type HeaderMap = Record<string, string | undefined>;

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

export interface ResponseWriter {
  /** The whole answer. */
  send(status: number, headers: HeaderMap, body: string | Buffer): void;
  /** Begins a streamed answer. */
  open(status: number, headers: HeaderMap): void;
  /** Never waits. Returns the bytes that the reader has yet to take. */
  write(chunk: string | Buffer): number;
  end(): void;
  /** Drops the connection and what it has buffered. */
  abort(): void;
  /** Calls back once, when the caller has gone before the answer ended; at once if it already has. */
  onGone(listener: () => void): void;
  /** Calls back once, when all that was sent or written so far has left this process's memory, read or not. */
  onTaken?(listener: () => void): void;
}
