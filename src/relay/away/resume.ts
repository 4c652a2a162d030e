// Feeds a stream that the relay is keeping open, by subscribing at the laptop with the caller's credentials.
import { randomUUID } from 'node:crypto';
import { StringDecoder } from 'node:string_decoder';
import { createParser, type EventSourceParser } from 'eventsource-parser';
import type { RequestContext, Watcher } from '../../a2a/backend.ts';
import { readJson } from '../../shared/json.ts';
import { LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import { isTerminal, type Task, type TaskUpdate } from '../../a2a/model/a2a-types.ts';
import type { HeaderMap, ResponseWriter } from '../../a2a/server/http-types.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import type { RelayContext } from '../context.ts';
import type { Forward } from '../live/request-forwarder.ts';
import { snapshotOf } from './projected-task.ts';
import { headersFor } from './caller-headers.ts';

/** Retries failures, such as a rate limit, whose end the router does not announce. */
const RETRY_MS = 10 * SECOND;
const LONGEST_EVENT = 2 * LIMITS.taskBytes;
const TASK_NOT_FOUND = -32_001;
const TASK_FINISHED = -32_004;

interface RpcAnswer {
  result?: Task | { task: Task } | TaskUpdate;
  error?: { code: number };
}

/** Reads a JSON-RPC answer, or a stream of them. */
class AnswerReader implements ResponseWriter {
  readonly ended = Promise.withResolvers<void>();
  readonly #onAnswer: (answer: RpcAnswer) => void;
  readonly #decoder = new StringDecoder();
  #sse: EventSourceParser | undefined;
  #json = '';
  /** Bytes since the last whole answer. */
  #pendingBytes = 0;
  #hangUp: (() => void) | undefined;
  #isStopped = false;

  constructor(onAnswer: (answer: RpcAnswer) => void) {
    this.#onAnswer = onAnswer;
  }

  send(status: number, headers: HeaderMap, body: string | Buffer): void {
    this.open(status, headers);
    this.write(body);
    this.end();
  }

  open(_status: number, headers: HeaderMap): void {
    if (headers['content-type'] === 'text/event-stream')
      this.#sse = createParser({ onEvent: ({ data }) => this.#take(data) });
  }

  write(chunk: string | Buffer, taken?: () => void): number {
    const text = this.#decoder.write(chunk);
    if ((this.#pendingBytes += chunk.length) > LONGEST_EVENT) this.abort();
    else if (this.#sse) this.#sse.feed(text);
    else this.#json += text;
    taken?.();
    return 0;
  }

  end(): void {
    this.#take(this.#json);
    this.ended.resolve();
  }

  abort(): void {
    this.#isStopped = true;
    this.#hangUp?.();
    this.ended.resolve();
  }

  onGone(listener: () => void): void {
    if (this.#isStopped) listener();
    else this.#hangUp = listener;
  }

  #take(json: string): void {
    this.#pendingBytes = 0;
    if (this.#isStopped || json === '') return;
    try {
      this.#onAnswer(readJson(json) as RpcAnswer);
    } catch {
      this.abort();
    }
  }
}

/** Returns the function that stops it. */
export function resumeStream(
  { router, clock }: RelayContext,
  forward: Forward,
  {
    handle,
    call,
    taskId,
    watcher,
  }: { handle: string; call: RequestContext; taskId: string; watcher: Watcher },
): () => void {
  const headers = headersFor(call.request.headers);
  const url = `/a2a/${handle}/${call.agent.slug}/`;
  let reader: AnswerReader | undefined;
  let wake: (() => void) | undefined;
  let isAnnounced = false;
  let isStopped = false;

  /** Gives the JSON-RPC error that it ended with, if any. */
  async function relayAnswers(method: string): Promise<number | undefined> {
    let code: number | undefined;
    reader = new AnswerReader(({ result, error }) => {
      if (!result) code = error?.code;
      else if ('statusUpdate' in result || 'artifactUpdate' in result) watcher.update(result);
      else watcher.task(snapshotOf('task' in result ? result : { task: result }, 0));
    });
    const arrival = { ...call.request.arrival, at: clock.now(), nonce: randomUUID() };
    const body = jsonBytes({ jsonrpc: '2.0', id: 1, method, params: { id: taskId, historyLength: 0 } });
    const forwarded = await forward(handle, { method: 'POST', url, headers, arrival }, body, reader).catch(
      () => 'not-sent',
    );
    if (forwarded === 'answered') await reader.ended.promise;
    return code;
  }

  /** The relay gets a final state before the laptop's streams do, and the laptop may go away between the two. */
  async function showRecordedEnding(): Promise<void> {
    try {
      const recorded = await call.tenant.backend.getTask(call, taskId, 0);
      if (isTerminal(recorded.state) && !isStopped) watcher.task(recorded);
    } catch {
      // With no record of the task, only the laptop can say how it ended.
    }
  }

  async function carryOn(): Promise<void> {
    // Nothing reaches the watcher before its owner has the function that stops this.
    await Promise.resolve();
    while (!isStopped) {
      isAnnounced = false;
      let code = await relayAnswers('SubscribeToTask');
      if (code === TASK_FINISHED) code = await relayAnswers('GetTask');
      if (code === TASK_NOT_FOUND)
        return watcher.refuse(new IntrayError('task_not_found', `There is no task with the id ${taskId}.`));
      if (!isStopped) await showRecordedEnding();
      if (isAnnounced || isStopped) continue;
      const pause = Promise.withResolvers<void>();
      wake = pause.resolve;
      const cancel = clock.after(RETRY_MS, pause.resolve);
      await pause.promise;
      cancel();
    }
  }

  const stopListening = router.listen(handle, () => {
    isAnnounced = true;
    wake?.();
  });
  void carryOn();
  return () => {
    isStopped = true;
    stopListening();
    reader?.abort();
    wake?.();
  };
}
