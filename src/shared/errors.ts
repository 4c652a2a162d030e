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
  | 'internal';

const TRANSIENT_CODES = new Set<ErrorCode>([
  'rate_limited',
  'quota_exceeded',
  'away',
  'unavailable',
  'internal',
]);

export interface ErrorDetails {
  /** The path of the input at fault, such as `message.parts[0].text`. */
  field?: string;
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

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message);
    this.name = 'IntrayError';
    this.code = code;
    this.details = details;
  }

  /** The same call may succeed later, with nothing changed by whoever made it. */
  get isTransient(): boolean {
    return TRANSIENT_CODES.has(this.code);
  }

  static fromJSON({ code, message, ...details }: ErrorJson): IntrayError {
    return new IntrayError(code, message, details);
  }

  toJSON(): ErrorJson {
    return { code: this.code, message: this.message, ...this.details };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
