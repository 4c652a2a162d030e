import { KB } from '../../shared/limits.ts';
import { type Frame, ProtocolError } from './frames.ts';
import type { Pacer, Sender } from './pacer.ts';

/** How many unacknowledged bytes one direction of one call may have, so that a slow reader delays no other call. */
const WINDOW_BYTES = 256 * KB;
/** A call with no more than this outstanding does not wait for its turn, so a stream's event overtakes files. */
const SMALL_BYTES = 4 * KB;

/** The streamed bytes of one call, in both directions, under credit-based flow control. */
export class FlowWindow implements Sender {
  readonly #id: number;
  readonly #send: (frame: Frame) => void;
  readonly #pacer: Pacer;
  #queue: { bytes: Buffer; taken?: () => void }[] = [];
  #queuedBytes = 0;
  #mayWrite = WINDOW_BYTES;
  #mayRead = WINDOW_BYTES;
  #onEnded: (() => void) | undefined;

  constructor(id: number, send: (frame: Frame) => void, pacer: Pacer) {
    this.#pacer = pacer;
    this.#id = id;
    this.#send = send;
  }

  /** Returns the bytes that the peer has yet to take. */
  write(bytes: Buffer, taken?: () => void): number {
    this.#queue.push({ bytes, taken });
    this.#queuedBytes += bytes.length;
    this.#pump();
    return this.#outstanding;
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

  /** Drops what has not gone out, and frees whoever waits to write more. */
  close(): void {
    this.#onEnded = undefined;
    this.#queuedBytes = 0;
    for (const { taken } of this.#queue.splice(0)) taken?.();
  }

  sendChunk(mostBytes: number): boolean {
    const next = this.#queue[0];
    if (next && this.#hasSendable) {
      const body = next.bytes.subarray(0, Math.min(mostBytes, this.#mayWrite));
      next.bytes = next.bytes.subarray(body.length);
      this.#mayWrite -= body.length;
      this.#queuedBytes -= body.length;
      if (body.length > 0) this.#send({ type: 'data', id: this.#id, body });
      if (next.bytes.length === 0) this.#queue.shift()?.taken?.();
    }
    const onEnded = this.#onEnded;
    if (onEnded && this.#queue.length === 0) {
      this.#onEnded = undefined;
      this.#send({ type: 'end', id: this.#id });
      onEnded();
    }
    return this.#hasSendable;
  }

  get #outstanding(): number {
    return this.#queuedBytes + WINDOW_BYTES - this.#mayWrite;
  }

  get #hasSendable(): boolean {
    return this.#queue.length > 0 && this.#mayWrite > 0;
  }

  #pump(): void {
    while (this.#queuedBytes === 0 || this.#outstanding <= SMALL_BYTES)
      if (!this.sendChunk(SMALL_BYTES)) return;
    if (this.#hasSendable) this.#pacer.add(this);
  }
}
