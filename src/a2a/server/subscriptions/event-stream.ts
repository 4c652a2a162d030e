import { LIMITS } from '../../../shared/limits.ts';
import { escapeLineBreaks, readJson } from '../../../shared/json.ts';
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
import { concat, encode, type JsonText } from '../../codecs/json-text.ts';
import { envelopeOf } from '../bindings/serialize.ts';
import { PacedWriter } from '../paced-writer.ts';
import { errorEvent, sendError } from '../error-responses.ts';
import { HTTP_LIMITS } from '../../http-limits.ts';
import { describeStream } from './stream-description.ts';
import { Subscription, type OpenRequest } from './subscription.ts';
import { taskWithNote } from '../out-of-office.ts';

export const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-store',
  'x-accel-buffering': 'no',
};
const HEARTBEAT = ': keep-alive\n\n';
const MOST_HEARTBEATS_BEHIND = HTTP_LIMITS.streamBehindMs / LIMITS.streamHeartbeatMs;

/** An event's JSON. Only one that is not yet whole is an iterable of pieces. */
type EventJson = JsonText | Buffer;
const isWhole = (json: EventJson): json is string | Buffer =>
  typeof json === 'string' || Buffer.isBuffer(json);

const writtenUpdates = new WeakMap<TaskUpdate, Partial<Record<ProtocolVersion, EventJson>>>();

/** Written once for all subscribers, who then share the bytes of a long text. */
function updateJson(codec: Codec, update: TaskUpdate, isFinal: boolean): EventJson {
  const written = writtenUpdates.get(update) ?? {};
  writtenUpdates.set(update, written);
  const json = written[codec.version] ?? codec.update(update, isFinal);
  const isLong = typeof json === 'string' && json.length >= HTTP_LIMITS.longStringBytes;
  return (written[codec.version] = isLong ? Buffer.from(escapeLineBreaks(json)) : json);
}

async function* escaped(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const chunk of chunks) yield escapeLineBreaks(chunk);
}

/** A task's changes as server-sent events. */
export class EventStream extends Subscription {
  readonly #isSubscription: boolean;
  readonly #rewrite = this.request.context.codec.streamRewriter?.();
  /** Null until the stream has opened. */
  #state: TaskState | null = null;
  #allowedBacklog = HTTP_LIMITS.streamBacklogBytes;
  #heartbeatsBehind = 0;
  /** While one event is being written a piece at a time, this holds those that come after it. */
  #waiting: EventJson[] | null = null;
  #paced: PacedWriter | undefined;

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
    const { context, reply, unread } = this.request;
    const json = context.codec.taskEvent(taskWithNote(context, snapshot));
    reply.describeStream?.(describeStream(snapshot, context.codec, this.request.framing));
    reply.open(200, HEADERS);
    this.#emit(json);
    if (typeof json === 'string') unread.count(context, reply, json);
    if (!this.#isSubscription && isTerminalOrInterrupted(state)) this.finish();
  }

  update(update: TaskUpdate): void {
    if (this.isDone) return;
    const state = 'statusUpdate' in update ? STATES_BY_A2A_NAME[update.statusUpdate.status.state] : null;
    const isFinal = state !== null && isTerminalOrInterrupted(state);
    this.#state = state ?? this.#state;
    this.#emit(updateJson(this.request.context.codec, this.#rewrite?.(update) ?? update, isFinal));
    if (isFinal) this.finish();
  }

  heartbeat(): void {
    if (this.#state === null) return;
    const isBehind =
      this.#waiting !== null || this.request.reply.write(HEARTBEAT) > HTTP_LIMITS.streamBacklogBytes;
    this.#heartbeatsBehind = isBehind ? this.#heartbeatsBehind + 1 : 0;
    if (!isBehind) this.#allowedBacklog = HTTP_LIMITS.streamBacklogBytes;
    if (this.#heartbeatsBehind > MOST_HEARTBEATS_BEHIND) this.#drop();
  }

  refuse(error: IntrayError): void {
    if (!this.stop()) return;
    const { framing, reply } = this.request;
    if (this.#state === null) return sendError(reply, framing, error);
    if (this.#waiting) return this.#abort();
    reply.write(errorEvent(framing.error(error).body));
    reply.end();
  }

  finish(): void {
    if (this.#state === null)
      this.refuse(new IntrayError('unavailable', 'The inbox is stopping. Try again shortly.'));
    else if (this.stop() && !this.#waiting) this.request.reply.end();
  }

  /** A2A allows a whole task only as the first event, so a later snapshot is sent as updates. */
  #catchUp({ json, state, rest }: TaskSnapshot): void {
    if (state === this.#state && state !== 'working') return;
    const { id: taskId, contextId, status, artifacts = [] } = readJson(json) as Task;
    for (const artifact of rest?.artifacts ?? artifacts)
      this.update({ artifactUpdate: { taskId, contextId, artifact, append: false, lastChunk: true } });
    this.update({ statusUpdate: { taskId, contextId, status } });
  }

  #emit(json: EventJson): void {
    // Room for a long task and a long reply behind it.
    if (isWhole(json))
      this.#allowedBacklog = Math.max(this.#allowedBacklog, HTTP_LIMITS.streamBacklogBytes + 2 * json.length);
    let backlog = 0;
    if (this.#waiting) {
      this.#waiting.push(json);
      for (const each of this.#waiting) if (isWhole(each)) backlog += each.length;
    } else if (isWhole(json)) backlog = this.#write(json);
    else this.#writeInChunks(json).catch(() => this.#drop());
    if (backlog > this.#allowedBacklog) this.#drop();
  }

  #write(json: string | Buffer): number {
    const { framing, reply } = this.request;
    if (typeof json === 'string') return reply.write(`data: ${escapeLineBreaks(framing.result(json))}\n\n`);
    const [before, after] = envelopeOf(framing);
    reply.write(`data: ${escapeLineBreaks(before)}`);
    reply.write(json);
    return reply.write(`${after}\n\n`);
  }

  /** Writes this event and all that come meanwhile, and then ends the stream if that is due. */
  async #writeInChunks(first: JsonText): Promise<void> {
    const { context, framing, reply, unread } = this.request;
    const paced = (this.#paced ??= new PacedWriter(reply));
    const [before, after] = envelopeOf(framing);
    const waiting = (this.#waiting = [first] as EventJson[]);
    for (let json; (json = waiting.shift()) !== undefined;) {
      const text = concat(
        `data: ${before}`,
        Buffer.isBuffer(json) ? json.toString() : (json as JsonText),
        `${after}\n\n`,
      );
      const writing = paced.write(escaped(encode(text, context.files)), () => (this.#heartbeatsBehind = 0));
      if (!(await unread.countWhile(context, writing))) return;
    }
    this.#waiting = null;
    if (this.isDone) reply.end();
  }

  #drop(): void {
    if (this.stop() || this.#waiting) this.#abort();
  }

  #abort(): void {
    this.#paced?.stop();
    this.request.reply.abort();
  }
}
