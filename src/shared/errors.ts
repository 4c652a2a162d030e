/** The stable error codes. Each protocol maps them to its own status codes. */
export type ErrorCode =
  | 'parse_error'
  | 'invalid_request'
  | 'method_not_found'
  | 'invalid_params'
  | 'unsupported_media_type'
  | 'version_not_supported'
  | 'unsupported_operation'
  | 'task_not_found'
  | 'task_not_cancelable'
  | 'agent_not_found'
  | 'not_found'
  | 'unauthenticated'
  | 'forbidden'
  | 'conflict'
  | 'too_large'
  | 'rate_limited'
  | 'quota_exceeded'
  | 'away'
  | 'unavailable'
  | 'outcome_unknown'
  | 'internal';

const TRANSIENT_CODES = new Set<ErrorCode>([
  'rate_limited',
  'quota_exceeded',
  'away',
  'unavailable',
  'outcome_unknown',
  'internal',
]);

/** Why a caller was turned away, where the owner may need to hear more than the caller was told. */
export type RefusalCause =
  | 'no_key'
  | 'door_closed'
  | 'agent_closed'
  | 'private_card'
  | 'unknown_key'
  | 'bad_token'
  | 'revoked_key'
  | 'expired_key'
  | 'blocked'
  | 'wrong_address'
  | 'send_rate'
  | 'read_rate'
  | 'requests_full'
  | 'long_text'
  | 'private_webhook';

export interface ErrorDetails {
  /** The path of the input at fault, such as `message.parts[0].text`. */
  field?: string;
  /** What is wrong with `field`, without its path, so that a form can show it under the field. */
  problem?: string;
  /** A last sentence that names a command or a flag. It ends the message everywhere but in the window. */
  hint?: string;
  /** For the owner's log of rejected requests. A caller never sees it. */
  refusal?: RefusalCause;
  retryAfterSeconds?: number;
  /** What kept the service from starting, so that the app can offer a fix. */
  startupFailure?: 'port' | 'locked' | 'newer' | 'damaged';
}

export interface ErrorJson extends ErrorDetails {
  code: ErrorCode;
  message: string;
}

/** An error whose message is written for whoever made the call: it names the cause and what to do about it. */
export class IntrayError extends Error {
  readonly code: ErrorCode;
  readonly details: ErrorDetails;
  readonly messageWithoutHint: string;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(details.hint ? `${message} ${details.hint}` : message);
    this.messageWithoutHint = message;
    this.name = 'IntrayError';
    this.code = code;
    this.details = details;
  }

  /** The same call may succeed later, with nothing changed by whoever made it. */
  get isTransient(): boolean {
    return TRANSIENT_CODES.has(this.code);
  }

  static fromJSON({ code, message, ...details }: ErrorJson): IntrayError {
    return new IntrayError(code, details.hint ? message.replace(` ${details.hint}`, '') : message, details);
  }

  toJSON(): ErrorJson {
    return { code: this.code, message: this.message, ...this.details };
  }
}

/** `problem` is a clause in lower case, such as "use at most 100 characters". */
export function invalidField(field: string, problem: string): IntrayError {
  return new IntrayError('invalid_params', `${field}: ${problem}`, { field, problem });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const NAMED_BY_ID = /\b(task|delivery|contact) (with the id )?(?:[a-z]+_)?[\da-f]{8}[\da-f-]{4,}/gi;

/** The window shows what an error is about, so it says "this task" where a terminal needs the task's id. */
export function withoutIds(message: string): string {
  return message.replaceAll(NAMED_BY_ID, (_, noun: string, isMissing?: string) => {
    const lower = noun.toLowerCase();
    return `${isMissing ? 'such' : noun === lower ? 'this' : 'This'} ${lower}`;
  });
}

/** The error as the window says it: with no command, flag, id or path of a field. */
export function forWindow({
  code,
  messageWithoutHint,
  details: { hint: _, ...details },
}: IntrayError): IntrayError {
  const { problem } = details;
  const message = problem
    ? `${problem.charAt(0).toUpperCase()}${problem.slice(1)}.`
    : withoutIds(messageWithoutHint);
  return new IntrayError(code, message, details);
}
