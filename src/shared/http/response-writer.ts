/** Lower-case names. */
export type HeaderMap = Record<string, string | undefined>;

/** Where an HTTP response goes, whether to a socket or through the tunnel. */
export interface ResponseWriter {
  /** The whole answer. */
  send(status: number, headers: HeaderMap, body: string | Buffer): void;
  /** Comes before `open`, and gives a relay the JSON that it needs to continue an event stream. */
  describeStream?(json: string): void;
  /** Begins a streamed answer. */
  open(status: number, headers: HeaderMap): void;
  /** Never waits. Returns the bytes that the reader has yet to take, and calls `taken` once there is room for more. */
  write(chunk: string | Buffer, taken?: () => void): number;
  end(): void;
  /** Drops the connection and what it has buffered. */
  abort(): void;
  /** Calls back once, when the caller has gone before the answer ended; at once if it already has. */
  onGone(listener: () => void): void;
  /** Calls back once, when all that was sent or written so far has left this process's memory, read or not. */
  onTaken?(listener: () => void): void;
}
