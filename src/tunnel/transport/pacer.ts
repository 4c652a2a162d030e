// Delay-based congestion control for the `data` frames of one connection, after LEDBAT (RFC 6817). Bytes that have been
// handed to TCP cannot be overtaken, so only enough are sent to fill the line, and other frames find a short queue.
import { SECOND } from '../../shared/clock.ts';
import { KB, MB } from '../../shared/limits.ts';
import { CHUNK_BYTES, ProtocolError } from './frames.ts';

/** At 128 kbit/s, the first window crosses in half a second, well before a ping behind it times out. */
const WINDOW_BYTES = { least: 4 * KB, first: 8 * KB, most: 8 * MB };
const CHUNKS_IN_WINDOW = 4;
/** The queue that is aimed at is half the idle round trip, and at least this long. */
const LEAST_QUEUE_MS = 50;
/** The share by which the window can grow or shrink in one round trip. */
const GAIN = 0.5;
/** After this long with nothing in flight, the line may be another. */
const FORGET_MS = 10 * SECOND;

const clamp = (least: number, value: number, most: number): number => Math.min(Math.max(value, least), most);

export interface Sender {
  /** Sends at most this much, and tells whether it has more that it may send. */
  sendChunk(mostBytes: number): boolean;
}

export class Pacer {
  readonly #now: () => number;
  /** In the order of their turns. */
  readonly #senders = new Set<Sender>();
  readonly #unconfirmed: { bytes: number; sentAt: number }[] = [];
  #inFlight = 0;
  #window = WINDOW_BYTES.first;
  #idleRoundTripMs = Infinity;
  #confirmedAt = 0;
  #isPumping = false;

  constructor(now: () => number) {
    this.#now = now;
  }

  get chunkBytes(): number {
    if (this.#inFlight === 0 && this.#now() - this.#confirmedAt > FORGET_MS) {
      this.#window = WINDOW_BYTES.first;
      this.#idleRoundTripMs = Infinity;
    }
    return Math.min(Math.floor(this.#window / CHUNKS_IN_WINDOW), CHUNK_BYTES);
  }

  /** The largest body that travels whole, ahead of all that is paced. */
  get unpacedBytes(): number {
    return Math.max(this.chunkBytes, WINDOW_BYTES.first);
  }

  /** Gives the sender turns until it has nothing more to send. */
  add(sender: Sender): void {
    this.#senders.add(sender);
    this.#pump();
  }

  sent(bytes: number): void {
    this.#inFlight += bytes;
    this.#unconfirmed.push({ bytes, sentAt: this.#now() });
  }

  /** The peer has had this many more bytes, in whole frames. */
  confirmed(bytes: number): void {
    const now = (this.#confirmedAt = this.#now());
    const wasFull = 2 * this.#inFlight >= this.#window;
    let sentAt = now;
    for (let left = bytes; left !== 0;) {
      const frame = this.#unconfirmed.shift();
      if (!frame) throw new ProtocolError('more was received than was sent');
      left -= frame.bytes;
      sentAt = frame.sentAt;
    }
    this.#inFlight -= bytes;
    this.#adapt(bytes, now - sentAt, wasFull);
    this.#pump();
  }

  #adapt(bytes: number, roundTripMs: number, wasFull: boolean): void {
    // If the smallest window still meets a delay, the delay is not of our making, and is the new baseline.
    const isSmallest = this.#window === WINDOW_BYTES.least && this.#inFlight <= this.#window;
    this.#idleRoundTripMs = isSmallest ? roundTripMs : Math.min(this.#idleRoundTripMs, roundTripMs);
    const targetMs = Math.max(this.#idleRoundTripMs / 2, LEAST_QUEUE_MS);
    const offTarget = clamp(-1, 1 - (roundTripMs - this.#idleRoundTripMs) / targetMs, wasFull ? 1 : 0);
    this.#window = clamp(WINDOW_BYTES.least, this.#window + GAIN * offTarget * bytes, WINDOW_BYTES.most);
  }

  #pump(): void {
    if (this.#isPumping) return;
    this.#isPumping = true;
    // A sender that is added again goes to the end of the set, and the loop reaches it there.
    for (const sender of this.#senders) {
      if (this.#inFlight >= this.#window) break;
      this.#senders.delete(sender);
      if (sender.sendChunk(this.chunkBytes)) this.#senders.add(sender);
    }
    this.#isPumping = false;
  }
}
