import { KB } from '../../shared/limits.ts';
import { CHUNK_BYTES, type Frame, ProtocolError } from './frames.ts';

/** How many unacknowledged bytes one direction of one call may have, so that a slow reader delays no other call. */
const WINDOW_BYTES = 256 * KB;

/** The streamed bytes of one call, in both directions, under credit-based flow control. */
export class FlowWindow {
  readonly #id: number;
  readonly #send: (frame: Frame) => void;
  #queue: { bytes: Buffer; taken?: () => void }[] = [];
  #queuedBytes = 0;
  #mayWrite = WINDOW_BYTES;
  #mayRead = WINDOW_BYTES;
  #onEnded: (() => void) | undefined;

  constructor(id: number, send: (frame: Frame) => void) {
    this.#id = id;
    this.#send = send;
  }

  /** Returns the bytes that the peer has yet to take. */
  write(bytes: Buffer, taken?: () => void): number {
    this.#queue.push({ bytes, taken });
    this.#queuedBytes += bytes.length;
    this.#pump();
    return this.#queuedBytes + WINDOW_BYTES - this.#mayWrite;
  }

  /** Calls back once everything written, and the end, has gone out. */
  end(onEnded: () => void): void {
    this.#onEnded = onEnded;
    this.#pump();
  }

  credit(bytes: number): void {
    this.#mayWrite += bytes;
    if (this.#mayWrite > WINDOW_BYTES) throw new ProtocolError('more credit than was spent');
    this.#pump();
  }

  /** Counts a chunk from the peer. Returns the function that gives its credit back. */
  received(bytes: number): () => void {
    this.#mayRead -= bytes;
    if (bytes === 0 || this.#mayRead < 0) throw new ProtocolError('data outside the window');
    return () => {
      this.#mayRead += bytes;
      this.#send({ type: 'credit', id: this.#id, head: { bytes } });
    };
  }

  #pump(): void {
    for (let next = this.#queue[0]; next && this.#mayWrite > 0; next = this.#queue[0]) {
      const body = next.bytes.subarray(0, Math.min(CHUNK_BYTES, this.#mayWrite));
      next.bytes = next.bytes.subarray(body.length);
      this.#mayWrite -= body.length;
      this.#queuedBytes -= body.length;
      if (body.length > 0) this.#send({ type: 'data', id: this.#id, body });
      if (next.bytes.length === 0) this.#queue.shift()?.taken?.();
    }
    const onEnded = this.#onEnded;
    if (!onEnded || this.#queue.length > 0) return;
    this.#onEnded = undefined;
    this.#send({ type: 'end', id: this.#id });
    onEnded();
  }
}
