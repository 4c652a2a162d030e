// Takes a request that the relay held through the same authorization and operation as a live one.
import { IntrayError } from '../../shared/errors.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Log } from '../../shared/log.ts';
import type { AcknowledgedRequest, Tenant } from '../backend.ts';
import { authenticate } from './auth/authenticate.ts';
import { authorizeHeld } from './auth/authorize.ts';
import { indexOf } from './auth/directory-index.ts';
import { bindingFor } from './bindings/binding-for.ts';
import { asIntrayError, tooLarge } from './error-responses.ts';
import { isToolCall } from './mcp/binding.ts';
import type { Operation } from './operation-types.ts';
import { OPERATIONS } from './operations.ts';
import { decodeBody, jsonOf } from './request-body.ts';
import { contextOf } from './request-context.ts';
import { RequestFiles } from './request-files.ts';
import { routeOf, settleMcp } from './routes.ts';

/** `operation` is null if the request could not be parsed. */
export type ReplayResult =
  | { status: 'applied' }
  | { status: 'rejected' | 'try-later'; error: IntrayError; operation: string | null };

/**
 * Applies a held request with no rate limit and no response, since the relay saw to both. Never throws.
 * `beforeSend` runs just before a message's write is queued, and may throw to prevent it.
 */
export async function replayHeld(
  tenant: Tenant,
  held: AcknowledgedRequest,
  log: Log,
  beforeSend: () => void,
): Promise<ReplayResult> {
  const { request } = held;
  const files = new RequestFiles(tenant);
  let name: string | null = null;
  try {
    const directoryIndex = indexOf(tenant.directory());
    const principal = await authenticate(directoryIndex, request);
    const { caller, denial } = authorizeHeld(directoryIndex, held, principal);
    if (caller.key && !denial) tenant.onKeyUsed?.(caller.key.record.id, request.arrival.at);
    const body = await decodeBody(held.body, { headers: request.headers, isUpload: false, files });
    if (body.size > LIMITS.requestBytes) throw tooLarge(LIMITS.requestBytes);
    const route = settleMcp(
      routeOf(request.method, request.url),
      () => !isToolCall(jsonOf(body, request.headers)),
    );
    const invocation = bindingFor(route, request).read(body);
    name = invocation.operation;
    const operation: Operation = OPERATIONS[invocation.operation];
    // The relay has shown the task as canceled, and the contact can still read it with a newer key.
    const isCancelKept = name === 'CancelTask' && denial?.isKeyRetired;
    if (denial && !operation.carriesMessage && !isCancelKept)
      throw new IntrayError('forbidden', denial.reason);
    const source = { tenant, request, principal, files, codec: invocation.codec };
    const context = contextOf(source, directoryIndex, caller, body);
    context.replay = { held, denial, beforeSend };
    await operation.run(context, invocation.params);
    return { status: 'applied' };
  } catch (thrown) {
    const error = asIntrayError(thrown, log);
    return { status: error.isTransient ? 'try-later' : 'rejected', error, operation: name };
  } finally {
    files.discardUnused();
  }
}
