import { LIMITS } from '../../../shared/limits.ts';
import { IntrayError } from '../../../shared/errors.ts';
import {
  type ProtocolVersion,
  isTerminal,
  isTerminalOrInterrupted,
  STATES_BY_A2A_NAME,
  type Task,
  type TaskSnapshot,
  type TaskState,
  type TaskUpdate,
} from '../../model/a2a-types.ts';
import type { Codec } from '../../codecs/codec.ts';
import { bufferIfLarge } from '../../codecs/file-placeholders.ts';
import { errorEvent, sendError } from '../error-responses.ts';
import { HTTP_LIMITS } from '../../http-limits.ts';
import { describeStream } from './stream-description.ts';
import { Subscription, type OpenRequest } from './subscription.ts';

const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store',
  'x-accel-buffering': 'no',
};
const HEARTBEAT = ': keep-alive\n\n';
const MOST_HEARTBEATS_BEHIND = HTTP_LIMITS.streamBehindMs / LIMITS.streamHeartbeatMs;

const writtenUpdates = new WeakMap<TaskUpdate, Partial<Record<ProtocolVersion, string | Buffer>>>();

/** Written once for all subscribers, who then share the bytes of a large reply. */
function updateJson(codec: Codec, update: TaskUpdate, isFinal: boolean): string | Buffer {
  const written = writtenUpdates.get(update) ?? {};
  writtenUpdates.set(update, written);
  return (written[codec.version] ??= bufferIfLarge(codec.update(update, isFinal)));
}

/** A task's changes as server-sent events. */
export class EventStream extends Subscription {
  readonly #isSubscription: boolean;
  /** Null until the stream has opened. */
  #state: TaskState | null = null;
  #allowedBacklog = HTTP_LIMITS.streamBacklogBytes;
  #heartbeatsBehind = 0;

  constructor(request: OpenRequest, onDone: (subscription: Subscription) => void, isSubscription: boolean) {
    super(request, onDone);
    this.#isSubscription = isSubscription;
  }

  task(snapshot: TaskSnapshot): void {
    if (this.isDone) return;
    if (this.#state !== null) return this.#catchUp(snapshot);
    const { state } = snapshot;
    if (this.#isSubscription && isTerminal(state))
      return this.refuse(
        new IntrayError(
          'unsupported_operation',
          `The task is ${state} and will not change again. Read it with GetTask.`,
        ),
      );
    this.#state = state;
    const { context, placeholders, reply, unread } = this.request;
    const json = placeholders.fill(context.codec.taskEvent(snapshot));
    reply.describeStream?.(describeStream(snapshot, context.codec, this.request.framing));
    reply.open(200, HEADERS);
    this.#emit(json);
    unread.count(context, reply, json);
    if (!this.#isSubscription && isTerminalOrInterrupted(state)) this.finish();
  }

  update(update: TaskUpdate): void {
    if (this.isDone) return;
    const state = 'statusUpdate' in update ? STATES_BY_A2A_NAME[update.statusUpdate.status.state] : null;
    const isFinal = state !== null && isTerminalOrInterrupted(state);
    this.#state = state ?? this.#state;
    this.#emit(updateJson(this.request.context.codec, update, isFinal));
    if (isFinal) this.finish();
  }

  heartbeat(): void {
    if (this.#state === null) return;
    const isBehind = this.request.reply.write(HEARTBEAT) > HTTP_LIMITS.streamBacklogBytes;
    this.#heartbeatsBehind = isBehind ? this.#heartbeatsBehind + 1 : 0;
    if (!isBehind) this.#allowedBacklog = HTTP_LIMITS.streamBacklogBytes;
    if (this.#heartbeatsBehind > MOST_HEARTBEATS_BEHIND) this.#drop();
  }

  refuse(error: IntrayError): void {
    if (!this.stop()) return;
    const { framing, reply } = this.request;
    if (this.#state === null) return sendError(reply, framing, error);
    reply.write(errorEvent(framing.error(error).body));
    reply.end();
  }

  finish(): void {
    if (this.#state === null)
      this.refuse(new IntrayError('unavailable', 'The inbox is stopping. Try again shortly.'));
    else if (this.stop()) this.request.reply.end();
  }

  /** A2A allows a whole task only as the first event, so a later snapshot is sent as updates. */
  #catchUp({ json, state }: TaskSnapshot): void {
    if (state === this.#state && state !== 'working') return;
    const {
      id: taskId,
      contextId,
      status,
      artifacts = [],
    } = JSON.parse(this.request.placeholders.fill(json).toString()) as Task;
    for (const artifact of artifacts)
      this.update({ artifactUpdate: { taskId, contextId, artifact, append: false, lastChunk: true } });
    this.update({ statusUpdate: { taskId, contextId, status } });
  }

  #emit(json: string | Buffer): void {
    // Room for a large task and a large reply behind it.
    this.#allowedBacklog = Math.max(this.#allowedBacklog, HTTP_LIMITS.streamBacklogBytes + 2 * json.length);
    if (this.#write(json) > this.#allowedBacklog) this.#drop();
  }

  #write(json: string | Buffer): number {
    const { framing, reply } = this.request;
    if (typeof json === 'string') return reply.write(`data: ${framing.result(json)}\n\n`);
    const [before, after] = framing.result('\n').split('\n');
    reply.write(`data: ${before}`);
    reply.write(json);
    return reply.write(`${after}\n\n`);
  }

  #drop(): void {
    if (this.stop()) this.request.reply.abort();
  }
}
