import { formatBytes, LIMITS } from '../../../shared/limits.ts';
import { IntrayError } from '../../../shared/errors.ts';
import { type Clock, SECOND } from '../../../shared/clock.ts';
import { tooLarge } from '../error-responses.ts';
import type { IncomingRequest, ResponseWriter } from '../http-types.ts';
import { HTTP_LIMITS } from '../../http-limits.ts';
import type { Caller } from '../../backend.ts';
import { type RequestBody, wholeBody } from '../request-body.ts';
import { shareOf } from '../../model/strangers.ts';
import { isAnonymousAtNonOpenAgent } from '../auth/error-masking.ts';

/** What one caller, or one class of callers, has in memory. */
interface Pool {
  bytes: number;
  /** Bodies that are still arriving, oldest first. */
  arriving: Set<Reservation>;
}

interface Reservation {
  quotaKey: string;
  own: Pool;
  shared: Pool;
  bytes: number;
  startedAt: number;
  /** Null once the body has arrived. */
  reply: ResponseWriter | null;
}

const RETRY = { retryAfterSeconds: HTTP_LIMITS.slowTransferMs / SECOND };
const CONTACT_BYTES = LIMITS.bodiesInFlightBytes - HTTP_LIMITS.anonymousBodiesBytes;

const emptyPool = (): Pool => ({ bytes: 0, arriving: new Set() });

function endArrival(reservation: Reservation): void {
  reservation.own.arriving.delete(reservation);
  reservation.shared.arriving.delete(reservation);
  // A busy Set's discarded tables keep its old members until a full garbage collection, and so would keep whole requests.
  reservation.reply = null;
}

export function declaredBytes({ headers }: IncomingRequest): number {
  return Number(headers['content-length']) || 0;
}

/**
 * Bounds the memory of request bodies, from their first byte until they are stored. Anonymous callers
 * have a separate pool, large bodies leave room for small ones, and slow ones are dropped when memory is short.
 */
export class RequestBodyBudget {
  readonly #clock: Clock;
  readonly #anonymous = emptyPool();
  readonly #contacts = emptyPool();
  readonly #byQuotaKey = new Map<string, Pool>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** The body counts against the budget until `consume` settles. */
  async read<Result>(
    caller: Caller,
    request: IncomingRequest,
    reply: ResponseWriter,
    decode: (source: Buffer | AsyncIterable<Buffer>) => Promise<RequestBody>,
    consume: (body: RequestBody) => Promise<Result>,
  ): Promise<Result> {
    const isAnonymous = caller.contact.kind === 'anonymous';
    const isUninvited = isAnonymousAtNonOpenAgent(caller);
    const strangersLimit = isUninvited ? HTTP_LIMITS.smallBodyBytes : LIMITS.anonymousRequestBytes;
    const limit = isAnonymous ? strangersLimit : LIMITS.requestBytes;
    const declared = declaredBytes(request);
    if (declared > limit) throw tooLarge(limit);

    const reservation = this.#open(caller.quotaKey, isAnonymous, reply);
    try {
      this.#grow(reservation, declared);
      const isSmall = isUninvited || (declared > 0 && declared <= HTTP_LIMITS.smallBodyBytes);
      const chunks = isSmall ? undefined : request.streamBody?.(limit);
      const source = chunks
        ? this.#counted(reservation, chunks)
        : await request.readBody(limit, (received) => this.#grow(reservation, received));
      const body = isSmall ? wholeBody(source as Buffer) : await decode(source);
      endArrival(reservation);
      return await consume(body);
    } finally {
      this.#release(reservation);
    }
  }

  /** A streamed body counts in full too, since what is not a file stays in memory. */
  async *#counted(reservation: Reservation, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let received = 0;
    for await (const chunk of chunks) {
      this.#grow(reservation, (received += chunk.length));
      yield chunk;
    }
  }

  #open(quotaKey: string, isAnonymous: boolean, reply: ResponseWriter): Reservation {
    const own = this.#byQuotaKey.get(quotaKey) ?? emptyPool();
    if (isAnonymous && !this.#makeRoom(own, () => own.arriving.size < LIMITS.anonymousConnections)) {
      const cause = `Callers with no key at one network address share ${LIMITS.anonymousConnections} connections, and all are in use.`;
      throw new IntrayError('rate_limited', `${cause} Try again shortly.`, RETRY);
    }
    const shared = isAnonymous ? this.#anonymous : this.#contacts;
    const reservation = { quotaKey, own, shared, bytes: 0, startedAt: this.#clock.now(), reply };
    own.arriving.add(reservation);
    shared.arriving.add(reservation);
    this.#byQuotaKey.set(quotaKey, own);
    return reservation;
  }

  #grow(reservation: Reservation, bytes: number): void {
    const { own, shared } = reservation;
    const more = bytes - reservation.bytes;
    if (more <= 0) return;
    const isLarge = bytes > HTTP_LIMITS.smallBodyBytes;
    const reserve = isLarge ? HTTP_LIMITS.smallBodyReserveBytes : 0;
    const sharedLimit =
      shared === this.#anonymous ? HTTP_LIMITS.anonymousBodiesBytes : CONTACT_BYTES - reserve;
    const share = shared === this.#anonymous ? shareOf(sharedLimit) : HTTP_LIMITS.bodiesPerKeyBytes;
    const ownLimit = share + (isLarge ? 0 : HTTP_LIMITS.smallBodyBytes);
    if (own.bytes + more > ownLimit) {
      const cause = `One caller may be sending ${formatBytes(share)} at once.`;
      throw new IntrayError('rate_limited', `${cause} Try again when its other requests have ended.`, RETRY);
    }
    if (!this.#makeRoom(shared, () => shared.bytes + more <= sharedLimit, reservation))
      throw new IntrayError(
        'unavailable',
        'The inbox is receiving too much at once. Try again shortly.',
        RETRY,
      );
    reservation.bytes = bytes;
    own.bytes += more;
    shared.bytes += more;
  }

  /** Drops slow bodies that began before `newcomer` until there is room, and tells whether there is. */
  #makeRoom(pool: Pool, hasRoom: () => boolean, newcomer?: Reservation): boolean {
    if (hasRoom()) return true;
    for (const reservation of pool.arriving) {
      if (reservation === newcomer || this.#clock.now() - reservation.startedAt < HTTP_LIMITS.slowTransferMs)
        return false;
      const { reply } = reservation;
      this.#release(reservation);
      reply?.abort();
      if (hasRoom()) return true;
    }
    return false;
  }

  #release(reservation: Reservation): void {
    const { own, shared } = reservation;
    endArrival(reservation);
    own.bytes -= reservation.bytes;
    shared.bytes -= reservation.bytes;
    reservation.bytes = 0;
    if (own.bytes === 0 && own.arriving.size === 0 && this.#byQuotaKey.get(reservation.quotaKey) === own)
      this.#byQuotaKey.delete(reservation.quotaKey);
  }
}
