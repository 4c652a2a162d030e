import type { Json } from '../model/a2a-types.ts';
import { isObject } from '../codecs/json.ts';
import { IntrayError } from '../../shared/errors.ts';
import { explainFailure, rootCause } from '../../shared/http/network-errors.ts';

const QUOTED_CHARACTERS = 300;
const TASK_NOT_FOUND = -32_001;
const METHOD_NOT_FOUND = -32_601;
const INTERNAL_ERROR = -32_603;
/** The JSON-RPC and A2A errors that a server gives before it starts on a message. */
const REFUSALS = new Set<unknown>([
  -32_700, -32_600, -32_601, -32_602, -32_001, -32_002, -32_003, -32_004, -32_005, -32_007, -32_008, -32_009,
]);

/**
 * - `transient`: no answer, or one that says to try later.
 * - `key`: the key is missing or was not accepted.
 * - `no-agent`: something answered, but not an A2A agent.
 * - `crashed`: the agent ran the request and failed, so each retry may repeat its effects.
 * - `no-task`, `no-method`, `refused`: the agent understood the request and rejected it.
 * - `unreadable`: the answer is too large or malformed.
 * - `guarded`: the URL guard blocked the call.
 * - `unconfirmed`: a message may have been acted on, and the agent would act on it again.
 */
type FailureKind =
  | 'transient'
  | 'key'
  | 'no-agent'
  | 'crashed'
  | 'no-task'
  | 'no-method'
  | 'refused'
  | 'unreadable'
  | 'guarded'
  | 'unconfirmed';

/** Why a call to another agent failed, with a message for the owner. */
export class Failure extends Error {
  readonly kind: FailureKind;
  readonly retryAfterMs: number | undefined;
  /** The answer shows that the request was not acted on. */
  readonly isTurnedAway: boolean;

  constructor(
    kind: FailureKind,
    message: string,
    details: { retryAfterMs?: number; isTurnedAway?: boolean } = {},
  ) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = details.retryAfterMs;
    this.isTurnedAway = details.isTurnedAway ?? false;
  }
}

function quoted(text: string): string {
  return `“${text.slice(0, QUOTED_CHARACTERS).replaceAll(/\s+/g, ' ').toWellFormed().trim()}”`;
}

export function connectionFailure(error: unknown, url: URL): Failure {
  const cause = rootCause(error);
  if (cause instanceof Failure) return cause;
  if (cause instanceof IntrayError)
    return new Failure(
      'guarded',
      `${url.origin} is not a public HTTPS address, and you did not type it yourself, so Intray will not call it.`,
    );
  return new Failure('transient', `${url.host} could not be reached. ${explainFailure(cause)}`);
}

function kindOf(status: number, code: Json | undefined, details: Json | undefined): FailureKind {
  if (status === 401 || status === 403) return 'key';
  if (code === TASK_NOT_FOUND || JSON.stringify(details ?? null).includes('"TASK_NOT_FOUND"'))
    return 'no-task';
  if (code === METHOD_NOT_FOUND) return 'no-method';
  if (code === INTERNAL_ERROR && status <= 500) return 'crashed';
  if (status >= 500 || status === 408 || status === 425 || status === 429) return 'transient';
  return status === 404 || status === 405 || (status >= 300 && status < 400) ? 'no-agent' : 'refused';
}

/** Reads the error of any binding: a JSON-RPC envelope, google.rpc.Status, or 0.3's bare `{code, message}`. */
export function responseFailure(
  url: URL,
  status: number,
  body: Json | undefined,
  retryAfterMs?: number,
): Failure {
  const outer = isObject(body) ? body : {};
  const error = isObject(outer.error) ? outer.error : outer;
  const message = [error.message, outer.error, outer.detail].find((text) => typeof text === 'string');
  const kind = kindOf(status, error.code, error.details);
  // A gateway also answers 502, 503 or 504 when the agent behind it breaks off in the middle of the work.
  const isTurnedAway =
    status >= 500 ? status === 503 && retryAfterMs !== undefined : status >= 300 || REFUSALS.has(error.code);
  const what = status === 200 ? 'answered with an error' : `answered HTTP ${status}`;
  return new Failure(
    retryAfterMs !== undefined && kind !== 'key' ? 'transient' : kind,
    `${url.host} ${what}${message ? `: ${quoted(message)}` : '.'}`,
    { retryAfterMs, isTurnedAway },
  );
}
