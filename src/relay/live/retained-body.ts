// Keeps a forwarded request's body until the laptop answers, so that the relay can hold it if the laptop never does.
import type { IncomingRequest } from '../../a2a/server/http-types.ts';
import { IntrayError } from '../../shared/errors.ts';
import { free } from '../../shared/garbage.ts';
import type { RelayLimits } from '../limits.ts';
import { checkLimit, gather, type OutgoingBody, withinLimit } from '../../tunnel/transport/bodies.ts';
import { CHUNK_BYTES } from '../../tunnel/transport/frames.ts';
import { NO_BYTES } from '../../shared/bytes.ts';
import { LIMITS } from '../../shared/limits.ts';

/** Limits the memory that retained bodies take, for each handle and in all. */
export class RetainedBodyBudget {
  readonly #limits: RelayLimits;
  readonly #byHandle = new Map<string, number>();
  #total = 0;

  constructor(limits: RelayLimits) {
    this.#limits = limits;
  }

  /** A negative amount gives memory back. */
  take(handle: string, bytes: number): void {
    const own = (this.#byHandle.get(handle) ?? 0) + bytes;
    if (bytes > 0 && (own > this.#limits.ownerBodyBytes || this.#total + bytes > this.#limits.bodyBytes))
      throw new IntrayError('unavailable', 'The relay is receiving too much at once. Try again shortly.', {
        retryAfterSeconds: 5,
      });
    this.#total += bytes;
    if (own === 0) this.#byHandle.delete(handle);
    else this.#byHandle.set(handle, own);
  }
}

/** A body that is read once, for the laptop and then, if need be, for the away path. */
export class RetainedBody {
  readonly #request: IncomingRequest;
  readonly #handle: string;
  readonly #budget: RetainedBodyBudget;
  #small: Promise<Buffer> | undefined;
  #source: AsyncIterator<Buffer> | undefined;
  /** The read that is under way, or that failed. Both paths may be waiting for it. */
  #reading: Promise<void> | undefined;
  #chunks: Buffer[] = [];
  #isWhole = false;
  #wasSentWhole = false;
  #isReadingAhead = true;
  #taken = 0;
  #isReleased = false;

  constructor(request: IncomingRequest, handle: string, budget: RetainedBodyBudget) {
    this.#request = request;
    this.#handle = handle;
    this.#budget = budget;
  }

  /** A small body travels with its request. A large one stays with the caller until the laptop has admitted it. */
  offer(): Promise<Buffer> | OutgoingBody {
    const { method, headers, readBody } = this.#request;
    if (method !== 'POST') return NO_BYTES;
    if (Number(headers['content-length']) <= CHUNK_BYTES) return (this.#small = readBody(CHUNK_BYTES));
    return (limit) => this.#send(limit);
  }

  forAwayPath(wasSent: boolean): IncomingRequest {
    const { method, url, headers, arrival } = this.#request;
    const small = this.#small;
    // The laptop cannot have applied a request whose body it has not had whole.
    const wasForwarded = wasSent && (method !== 'POST' || small !== undefined || this.#wasSentWhole);
    this.#isReadingAhead = false;
    if (small) {
      const readBody = async (limit: number): Promise<Buffer> => withinLimit(await small, limit);
      return { method, url, headers, arrival, wasForwarded, readBody };
    }
    if (!this.#source) return { ...this.#request, wasForwarded };
    return {
      ...this.#request,
      wasForwarded,
      streamBody: (limit) => this.#stream(limit, true),
      readBody: (limit, onProgress) => gather(this.#stream(limit, true), onProgress),
    };
  }

  release(): void {
    this.#isReleased = true;
    this.#small = undefined;
    this.#chunks = [];
    // This lets the server read and drop the rest of a body that was refused.
    this.#source?.return?.().catch(() => {});
    if (this.#taken > 0) this.#budget.take(this.#handle, -this.#taken);
  }

  async *#send(limit: number): AsyncGenerator<Buffer> {
    yield* this.#stream(limit, false);
    this.#wasSentWhole = true;
  }

  /** Gives what is retained, and then reads on. The last reader lets go of each chunk that it has had. */
  async *#stream(limit: number, isLastReader: boolean): AsyncGenerator<Buffer> {
    this.#source ??= piecesOf(this.#request, Math.min(limit, LIMITS.requestBytes));
    for (let index = 0, bytes = 0; ; index++) {
      while (index >= this.#chunks.length && !this.#isWhole) await (this.#reading ??= this.#read());
      this.#requireUnanswered();
      const chunk = isLastReader ? this.#takeOut(index) : this.#chunks[index];
      if (!chunk) return;
      checkLimit((bytes += chunk.length), limit);
      yield chunk;
    }
  }

  /** The reader gets a short-lived copy, so that the retained body shrinks as the away path's own memory grows. */
  #takeOut(index: number): Buffer | undefined {
    const retained = this.#chunks[index];
    if (!retained) return undefined;
    this.#chunks[index] = NO_BYTES;
    const copy = Buffer.from(retained);
    free(retained);
    return copy;
  }

  async #read(): Promise<void> {
    const next = await this.#source?.next();
    this.#requireUnanswered();
    if (!next || next.done) this.#isWhole = true;
    else {
      this.#budget.take(this.#handle, next.value.length);
      this.#taken += next.value.length;
      this.#chunks.push(next.value);
    }
    // A caller that was held to the pace of a slow laptop would be timed out. A failure stays for the next reader.
    this.#reading = this.#isReadingAhead && !this.#isWhole ? this.#read() : undefined;
    this.#reading?.catch(() => {});
  }

  #requireUnanswered(): void {
    if (this.#isReleased) throw new IntrayError('unavailable', 'The request has been answered.');
  }
}

async function* piecesOf(request: IncomingRequest, limit: number): AsyncGenerator<Buffer> {
  if (request.streamBody) yield* request.streamBody(limit);
  else yield await request.readBody(limit);
}
