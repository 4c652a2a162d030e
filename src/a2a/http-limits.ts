import { KB, MB } from '../shared/limits.ts';
import { MINUTE, SECOND } from '../shared/clock.ts';

/** Limits that only the HTTP server applies. The rest are in shared/limits.ts. */
export const HTTP_LIMITS = {
  /** Parsed, a body of tiny values takes twenty times its size, and each member of a large object takes microseconds. */
  jsonValues: 100_000,
  /** The strings in a message's data, metadata and links. Unlike a file, they are copied at every step. */
  dataBytes: 4 * MB,
  /** From this length, a string is worth keeping from being copied. */
  longStringBytes: 32 * KB,
  listItems: 100,
  urlCharacters: 2048,
  headerValueCharacters: 4096,

  /** A larger body is parsed as it arrives, counts as a send, and leaves room in the body budget for smaller ones. */
  smallBodyBytes: 256 * KB,
  smallBodyReserveBytes: 32 * MB,
  bodiesPerKeyBytes: 96 * MB,
  anonymousBodiesBytes: 32 * MB,
  /** A transfer that has taken this long is dropped when others need its memory. */
  slowTransferMs: 5 * SECOND,
  /** About what an answer that is written a piece at a time holds in memory. */
  streamedAnswerBytes: 2 * MB,
  /** Answers that their callers have yet to read. */
  unreadAnswersBytes: 256 * MB,
  unreadPerKeyBytes: 96 * MB,

  /** How far a stream's reader may fall behind, beyond its largest events. */
  streamBacklogBytes: MB,
  streamBehindMs: 2 * MINUTE,

  headersMs: 15 * SECOND,
  wholeRequestMs: 10 * MINUTE,
  stalledSocketMs: 30 * SECOND,
  /** Longer than common proxies keep an idle connection, so that they never reuse a closed one. */
  keepAliveMs: 125 * SECOND,
  /** A refused body is read and dropped for this long, so that its sender gets to see the error. */
  lingerMs: 10 * SECOND,
  cardCacheSeconds: 300,
} as const;
