import { LIMITS } from '../../contract/limits.ts';
import { Refusal } from '../../contract/refusal.ts';
import {
  isFinished,
  isSettled,
  STATES_BY_WIRE,
  type Task,
  type TaskSnapshot,
  type TaskState,
  type TaskUpdate,
} from '../../contract/wire.ts';
import { errorEvent, sendRefusal } from '../errors.ts';
import { WIRE_LIMITS } from '../limits.ts';
import { Follower, type OpenRequest } from './follower.ts';

const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store',
  'x-accel-buffering': 'no',
};
const HEARTBEAT = ': keep-alive\n\n';
const MOST_BEATS_BEHIND = WIRE_LIMITS.streamBehindMs / LIMITS.streamHeartbeatMs;

/** A task's changes as server-sent events. */
export class EventStream extends Follower {
  readonly #isSubscription: boolean;
  /** Null until the stream has opened. */
  #state: TaskState | null = null;
  #allowedBacklog = WIRE_LIMITS.streamBacklogBytes;
  #beatsBehind = 0;

  constructor(request: OpenRequest, onDone: (follower: Follower) => void, isSubscription: boolean) {
    super(request, onDone);
    this.#isSubscription = isSubscription;
  }

  task(snapshot: TaskSnapshot): void {
    if (this.isDone) return;
    if (this.#state !== null) return this.#catchUp(snapshot);
    const { state } = snapshot;
    if (this.#isSubscription && isFinished(state))
      return this.refuse(
        new Refusal(
          'unsupported_operation',
          `The task is ${state} and will not change again. Read it with GetTask.`,
        ),
      );
    this.#state = state;
    this.request.reply.open(200, HEADERS);
    this.#emit(this.request.codec.taskEvent(snapshot));
    if (!this.#isSubscription && isSettled(state)) this.finish();
  }

  update(update: TaskUpdate): void {
    if (this.isDone) return;
    const state = 'statusUpdate' in update ? STATES_BY_WIRE[update.statusUpdate.status.state] : null;
    const isFinal = state !== null && isSettled(state);
    this.#state = state ?? this.#state;
    this.#emit(this.request.codec.update(update, isFinal));
    if (isFinal) this.finish();
  }

  beat(): void {
    if (this.#state === null) return;
    const isBehind = this.request.reply.write(HEARTBEAT) > WIRE_LIMITS.streamBacklogBytes;
    this.#beatsBehind = isBehind ? this.#beatsBehind + 1 : 0;
    if (!isBehind) this.#allowedBacklog = WIRE_LIMITS.streamBacklogBytes;
    if (this.#beatsBehind > MOST_BEATS_BEHIND) this.#drop();
  }

  refuse(refusal: Refusal): void {
    if (!this.stop()) return;
    const { framing, reply } = this.request;
    if (this.#state === null) return sendRefusal(reply, framing, refusal);
    reply.write(errorEvent(framing.refusal(refusal).body));
    reply.end();
  }

  finish(): void {
    if (this.#state === null)
      this.refuse(new Refusal('unavailable', 'The inbox is stopping. Try again shortly.'));
    else if (this.stop()) this.request.reply.end();
  }

  /** Only the first event is a task, so what was missed is told as updates. */
  #catchUp({ json, state }: TaskSnapshot): void {
    if (state === this.#state && state !== 'working') return;
    const { id: taskId, contextId, status, artifacts = [] } = JSON.parse(json) as Task;
    for (const artifact of artifacts)
      this.update({ artifactUpdate: { taskId, contextId, artifact, append: false, lastChunk: true } });
    this.update({ statusUpdate: { taskId, contextId, status } });
  }

  #emit(json: string): void {
    const { framing, reply } = this.request;
    const event = `data: ${framing.result(json)}\n\n`;
    // Room for a large task and a large reply behind it, in text that may take three bytes a character.
    this.#allowedBacklog = Math.max(this.#allowedBacklog, WIRE_LIMITS.streamBacklogBytes + 3 * event.length);
    if (reply.write(event) > this.#allowedBacklog) this.#drop();
  }

  #drop(): void {
    if (this.stop()) this.request.reply.abort();
  }
}
