// How an error is written in each binding.
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { escapeLineBreaks } from '../../shared/json.ts';
import type { Log } from '../../shared/log.ts';
import { IntrayError, type ErrorCode } from '../../shared/errors.ts';
import type { JsonObject } from '../model/a2a-types.ts';
import type { HeaderMap, ResponseWriter } from './http-types.ts';

interface Mapping {
  http: number;
  grpc: string;
  rpc: number;
  /** The specification's name, where it is not the code in capitals. */
  reason?: string;
}

/** JSON-RPC's code for a server's own errors. These keep their HTTP status in that binding too. */
const SERVER_ERROR = -32_000;
const INTERNAL_ERROR = -32_603;

const MAPPINGS: Record<ErrorCode, Mapping> = {
  parse_error: { http: 400, grpc: 'INVALID_ARGUMENT', rpc: -32_700 },
  invalid_request: { http: 400, grpc: 'INVALID_ARGUMENT', rpc: -32_600 },
  method_not_found: { http: 404, grpc: 'UNIMPLEMENTED', rpc: -32_601 },
  invalid_params: { http: 400, grpc: 'INVALID_ARGUMENT', rpc: -32_602 },
  task_not_found: { http: 404, grpc: 'NOT_FOUND', rpc: -32_001 },
  not_found: { http: 404, grpc: 'NOT_FOUND', rpc: -32_001 },
  task_not_cancelable: { http: 400, grpc: 'FAILED_PRECONDITION', rpc: -32_002 },
  unsupported_operation: { http: 400, grpc: 'FAILED_PRECONDITION', rpc: -32_004 },
  conflict: { http: 409, grpc: 'ABORTED', rpc: -32_004 },
  unsupported_media_type: {
    http: 415,
    grpc: 'INVALID_ARGUMENT',
    rpc: -32_005,
    reason: 'CONTENT_TYPE_NOT_SUPPORTED',
  },
  version_not_supported: { http: 400, grpc: 'FAILED_PRECONDITION', rpc: -32_009 },
  unauthenticated: { http: 401, grpc: 'UNAUTHENTICATED', rpc: SERVER_ERROR },
  forbidden: { http: 403, grpc: 'PERMISSION_DENIED', rpc: SERVER_ERROR },
  agent_not_found: { http: 404, grpc: 'NOT_FOUND', rpc: SERVER_ERROR },
  too_large: { http: 413, grpc: 'RESOURCE_EXHAUSTED', rpc: SERVER_ERROR },
  rate_limited: { http: 429, grpc: 'RESOURCE_EXHAUSTED', rpc: SERVER_ERROR },
  quota_exceeded: { http: 429, grpc: 'RESOURCE_EXHAUSTED', rpc: SERVER_ERROR },
  away: { http: 503, grpc: 'UNAVAILABLE', rpc: SERVER_ERROR },
  unavailable: { http: 503, grpc: 'UNAVAILABLE', rpc: SERVER_ERROR },
  outcome_unknown: { http: 503, grpc: 'UNAVAILABLE', rpc: SERVER_ERROR },
  internal: { http: 500, grpc: 'INTERNAL', rpc: INTERNAL_ERROR },
};

const DEFAULT_RETRY_SECONDS = 60;

export interface ErrorResponse {
  status: number;
  body: string;
  /** The caller reads nothing but an event stream. */
  isEvent?: boolean;
}

/** How a binding wraps results and errors. */
export interface Framing {
  readonly mediaType: string;
  result(json: string): string;
  error(error: IntrayError): ErrorResponse;
}

function detailsOf({ code, message, details: { field } }: IntrayError): JsonObject[] {
  const { rpc, reason = code.toUpperCase() } = MAPPINGS[code];
  const info = {
    '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
    reason,
    domain: rpc === SERVER_ERROR ? 'intray' : 'a2a-protocol.org',
    metadata: { code },
  };
  if (field === undefined) return [info];
  const fieldViolations = [{ field, description: message }];
  return [info, { '@type': 'type.googleapis.com/google.rpc.BadRequest', fieldViolations }];
}

export function rpcError(error: IntrayError, isLegacy: boolean): { status: number; error: object } {
  const { http, rpc } = MAPPINGS[error.code];
  const { field, retryAfterSeconds } = error.details;
  const data = isLegacy ? { code: error.code, field, retryAfterSeconds } : detailsOf(error);
  return {
    status: rpc === SERVER_ERROR || rpc === INTERNAL_ERROR ? http : 200,
    error: { code: rpc, message: error.message, data },
  };
}

/** google.rpc.Status, as the HTTP+JSON binding has it. */
export function statusError(error: IntrayError): ErrorResponse {
  const { http, grpc } = MAPPINGS[error.code];
  const status = { code: http, status: grpc, message: error.message, details: detailsOf(error) };
  return { status: http, body: JSON.stringify({ error: status }) };
}

/** For cards, the `v1` routes and whatever has no route. */
export const PLAIN_FRAMING: Framing = {
  mediaType: 'application/json',
  result: (json) => json,
  error: (error) => ({ status: MAPPINGS[error.code].http, body: JSON.stringify({ error }) }),
};

export const errorEvent = (json: string): string => `event: error\ndata: ${escapeLineBreaks(json)}\n\n`;

export function sendError(reply: ResponseWriter, framing: Framing, error: IntrayError): void {
  const { status, body, isEvent } = framing.error(error);
  if (isEvent) return reply.send(status, { 'content-type': 'text/event-stream' }, errorEvent(body));
  const headers: HeaderMap = { 'content-type': framing.mediaType, 'cache-control': 'no-store' };
  if (status === 401) headers['www-authenticate'] = 'Bearer realm="intray"';
  if (status === 429 || status === 503)
    headers['retry-after'] = String(Math.ceil(error.details.retryAfterSeconds ?? DEFAULT_RETRY_SECONDS));
  reply.send(status, headers, body);
}

export function tooLarge(limitBytes: number): IntrayError {
  const hint =
    limitBytes < LIMITS.requestBytes ? 'Send less, or ask for a key.' : 'Send a large file as a url part.';
  return new IntrayError('too_large', `The request is over the limit of ${formatBytes(limitBytes)}. ${hint}`);
}

/** Takes the place of a refusal, which would promise that nothing was stored. */
export function outcomeUnknown(cause: string): IntrayError {
  return new IntrayError(
    'outcome_unknown',
    `${cause}, so this request may or may not have been applied. Send it again unchanged. ` +
      'That is safe, except that a message with no messageId, or a new task with no key, may arrive twice.',
    { retryAfterSeconds: 5 },
  );
}

/** Hides the text of any error that was not written for the caller. */
export function asIntrayError(error: unknown, log: Log): IntrayError {
  if (error instanceof IntrayError) return error;
  log.error({ err: error }, 'an A2A request failed');
  return new IntrayError(
    'internal',
    'The inbox met an internal error. It is safe to send the same request again.',
  );
}
