// Keeps a forwarded request's body until the laptop answers, so that the relay can hold it if the laptop never does.
import type { IncomingRequest } from '../../a2a/server/http-types.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { RelayLimits } from '../limits.ts';
import { type OutgoingBody, withinLimit } from '../../tunnel/transport/calls.ts';
import { CHUNK_BYTES, NO_BYTES } from '../../tunnel/transport/frames.ts';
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
  #reading: Promise<Buffer> | undefined;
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
    if (Number(headers['content-length']) <= CHUNK_BYTES) return (this.#reading = readBody(CHUNK_BYTES));
    return (limit) => this.#stream(Math.min(limit, LIMITS.requestBytes));
  }

  async *#stream(limit: number): AsyncGenerator<Buffer> {
    yield await (this.#reading = this.#request.readBody(limit, (received) => this.#grow(received)));
  }

  forAwayPath(wasForwarded: boolean): IncomingRequest {
    const reading = this.#reading;
    const { method, url, headers, arrival, readBody } = this.#request;
    // The laptop cannot have applied a request whose body it never asked for.
    if (!reading)
      return { method, url, headers, arrival, readBody, wasForwarded: wasForwarded && method !== 'POST' };
    const readAgain = async (limit: number): Promise<Buffer> => withinLimit(await reading, limit);
    return { method, url, headers, arrival, readBody: readAgain, wasForwarded };
  }

  release(): void {
    this.#isReleased = true;
    this.#reading = undefined;
    if (this.#taken > 0) this.#budget.take(this.#handle, -this.#taken);
  }

  #grow(received: number): void {
    if (this.#isReleased) throw new IntrayError('unavailable', 'The request has been answered.');
    this.#budget.take(this.#handle, received - this.#taken);
    this.#taken = received;
  }
}
