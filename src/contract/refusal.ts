/** Stable names for every way in which Intray says no. Each edge maps them to its own status codes. */
export type RefusalCode =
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

export interface RefusalDetails {
  /** The path of the input at fault, such as `message.parts[0].text`. */
  field?: string;
  retryAfterSeconds?: number;
  /** What kept the service from starting, so that the app can offer the way round it. */
  obstacle?: 'port' | 'locked' | 'newer' | 'damaged';
}

export interface RefusalJson extends RefusalDetails {
  code: RefusalCode;
  message: string;
}

/** An error whose message is written for whoever made the call: it names the cause and the mend. */
export class Refusal extends Error {
  readonly code: RefusalCode;
  readonly details: RefusalDetails;

  constructor(code: RefusalCode, message: string, details: RefusalDetails = {}) {
    super(message);
    this.name = 'Refusal';
    this.code = code;
    this.details = details;
  }

  static fromJSON({ code, message, ...details }: RefusalJson): Refusal {
    return new Refusal(code, message, details);
  }

  toJSON(): RefusalJson {
    return { code: this.code, message: this.message, ...this.details };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
