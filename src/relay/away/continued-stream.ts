// Continues a stream that began live, as a subscription on the away path.
import type { RequestContext, Watcher } from '../../a2a/backend.ts';
import { A2A_STATES, type TaskState } from '../../a2a/model/a2a-types.ts';
import { submittedStatus } from '../../a2a/model/new-task.ts';
import type { IncomingRequest, RequestHead } from '../../a2a/server/http-types.ts';
import { routeOf } from '../../a2a/server/routes.ts';
import type { StreamDescription } from '../../a2a/server/subscriptions/stream-description.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import { AwayBackend } from './backend.ts';
import { snapshotOf } from './projected-task.ts';
import { headersFor } from './caller-headers.ts';

/** The request with which the stream's caller would subscribe again, in the same binding and version. */
export function subscriptionFor(
  handle: string,
  { method, url, headers, arrival }: RequestHead,
  { taskId, version, envelope }: StreamDescription,
): IncomingRequest {
  const { slug } = routeOf(method, url);
  const address = slug === null ? `/a2a/${handle}/` : `/a2a/${handle}/${slug}/`;
  const rpcMethod = version === '0.3' ? 'tasks/resubscribe' : 'SubscribeToTask';
  const body = envelope ? { jsonrpc: '2.0', id: envelope.id, method: rpcMethod, params: { id: taskId } } : {};
  return {
    method: 'POST',
    url: envelope ? address : `${address}tasks/${taskId}:subscribe`,
    headers: headersFor(headers),
    arrival,
    readBody: async () => jsonBytes(body),
  };
}

/** Starts from the state that the caller last saw, since a replica may be older than that, or missing. */
export class ContinuedStreamBackend extends AwayBackend {
  readonly #state: TaskState;

  constructor(state: TaskState, ...rest: ConstructorParameters<typeof AwayBackend>) {
    super(...rest);
    this.#state = state;
  }

  override async watch(context: RequestContext, taskId: string, watcher: Watcher): Promise<() => void> {
    const ids = { id: taskId, contextId: taskId };
    const status = { ...submittedStatus(ids, 0), state: A2A_STATES[this.#state] };
    watcher.task(snapshotOf({ task: { ...ids, status } }, 0));
    return this.resume(context, taskId, watcher);
  }
}
