import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CancelTaskRequest, GetTaskRequest, SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk';
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from '@a2a-js/sdk/client';
import { SECOND } from '../../../shared/clock.ts';
import { isTerminalOrInterrupted, type Message, STATES_BY_A2A_NAME } from '../../../a2a/model/a2a-types.ts';
import type { GuardedClient } from '../../../shared/http/guarded-client.ts';
import { explainFailure } from '../../../shared/http/network-errors.ts';
import type { RunInput, RunResult, Run } from '../run-input.ts';
import { apply, type LocalEvent, type LocalTask, outcomeOf, textIn } from './a2a-task.ts';
import { fetchFrom, type Server } from './server.ts';

/** How long a run that was stopped may still take to learn its task's id, and again to cancel it. */
const FAREWELL_MS = 2 * SECOND;
const LONGEST_POLL_MS = 2 * SECOND;
const CARD_PATHS = ['.well-known/agent-card.json', '.well-known/agent.json'];

async function connect(server: Server, net: GuardedClient, signal: AbortSignal): Promise<Client> {
  const options = { fetchImpl: fetchFrom(net, server, signal), legacyCompat: { enabled: true } };
  const cardResolver = new DefaultAgentCardResolver(options);
  const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)];
  const places = server.url.endsWith('.json')
    ? [server.url]
    : [...new Set([server.url, new URL(server.url).origin])].flatMap((base) =>
        CARD_PATHS.map((path) => `${base}/${path}`),
      );
  for (const place of places) {
    const response = await options.fetchImpl(place, { headers: { 'a2a-version': '1.0' } });
    const card: unknown = await response.json().catch(() => null);
    if (response.ok && card)
      return new ClientFactory({
        transports,
        cardResolver,
      }).createFromAgentCard(cardResolver.normalizeAgentCard(card));
    if (response.status === 401 || response.status === 403)
      throw new Error(`${place} answered with HTTP ${response.status}. Check the key.`);
  }
  throw new Error(`There is no agent card at ${places[0]}.`);
}

export async function cancelLocalTask(server: Server, id: string, net: GuardedClient): Promise<void> {
  const client = await connect(server, net, AbortSignal.timeout(FAREWELL_MS));
  await client.cancelTask(CancelTaskRequest.fromJSON({ id }));
}

/** The sender's parts and metadata in a message of Intray's own, so that none of the caller's ids goes along. */
function requestFor(
  job: RunInput,
  messages: Message[],
  { id: taskId, contextId }: LocalTask,
): SendMessageRequest {
  const { from, instructions, note, draft } = job;
  const { a2a: _, a2a_message_id: __, ...metadata } = messages.at(-1)?.metadata ?? {};
  return SendMessageRequest.fromJSON({
    // The task's id is needed at once, to be able to cancel it.
    configuration: { returnImmediately: true },
    message: {
      messageId: randomUUID(),
      role: 'ROLE_USER',
      taskId,
      contextId,
      parts: messages.flatMap(({ parts }) => parts),
      metadata: { ...metadata, intray: { from, instructions, ...(note && { note, draft }) } },
    },
  });
}

function hasStopped({ status: { state } }: LocalTask): boolean {
  return (
    state !== undefined && state in STATES_BY_A2A_NAME && isTerminalOrInterrupted(STATES_BY_A2A_NAME[state])
  );
}

async function converse(
  client: Client,
  request: SendMessageRequest,
  local: LocalTask,
  run: Run,
): Promise<void> {
  const { signal, onChunk, onProgress } = run;
  function take(event: LocalEvent): void {
    apply(local, event);
    // A continued task may for a moment still show the question that has just been answered.
    const isAnswered =
      event.task?.id === run.local.task?.id &&
      event.task?.status?.message?.messageId === run.local.task?.questionId;
    if (event.task && isAnswered && local.status.state === 'TASK_STATE_INPUT_REQUIRED') local.status = {};
  }
  for await (const response of client.sendMessageStream(request)) {
    const event = StreamResponse.toJSON(response) as LocalEvent;
    const { artifact, append } = event.artifactUpdate ?? {};
    if (artifact && (append || local.artifacts.size === 0) && !signal.aborted)
      onChunk(textIn(artifact.parts));
    take(event);
    signal.throwIfAborted();
    if (hasStopped(local)) return;
    if (event.statusUpdate) onProgress(textIn(local.status.message?.parts));
  }
  // A server with no streams, or a stream that ended early.
  for (let pause = 20; !hasStopped(local); pause = Math.min(pause * 1.5, LONGEST_POLL_MS)) {
    if (local.id === undefined) throw new Error('The server answered with neither a task nor a message.');
    await sleep(pause, undefined, { signal });
    const task = await client.getTask(GetTaskRequest.fromJSON({ id: local.id }));
    take({ task: Task.toJSON(task) as LocalEvent['task'] });
  }
}

export async function runLocalServer(server: Server, run: Run, net: GuardedClient): Promise<RunResult> {
  const { job, signal, local: known } = run;
  const history = job.task.history ?? [];
  const sendersFrom = (start: number): Message[] =>
    history.slice(start).filter(({ role }) => role === 'ROLE_USER');
  const newTask = (id?: string): LocalTask => ({
    id,
    contextId: known.contextId,
    status: {},
    artifacts: new Map(),
  });
  // The server may have ended the task by itself, so a cancel that fails changes nothing.
  const cancel = (id: string | undefined): Promise<void> | undefined =>
    id === undefined ? undefined : cancelLocalTask(server, id, net).catch(() => {});

  let local = newTask(known.task?.id);
  const connection = new AbortController();
  const hangUp = (): void => void setTimeout(() => connection.abort(), local.id ? 0 : FAREWELL_MS).unref();
  signal.addEventListener('abort', hangUp);
  try {
    const client = await connect(server, net, connection.signal);
    const send = (messages: Message[]): Promise<void> => {
      signal.throwIfAborted();
      return converse(client, requestFor(job, messages, local), local, run);
    };
    const answers = known.task ? sendersFrom(known.task.messages) : [];
    // A server that keeps its tasks in memory forgets them when it restarts.
    if (answers.length > 0)
      await send(answers).catch((error: unknown) => {
        if (!(error instanceof Error && error.name.endsWith('TaskNotFoundError'))) throw error;
      });
    if (!hasStopped(local)) {
      if (answers.length === 0) await cancel(local.id);
      local = newTask();
      await send(sendersFrom(0));
    }
    const outcome = outcomeOf(local);
    const asked = { questionId: local.status.message?.messageId ?? null, messages: history.length };
    const task = outcome.kind === 'ask' && local.id ? { id: local.id, ...asked } : undefined;
    return { ...outcome, local: { contextId: local.contextId, task } };
  } catch (error) {
    connection.abort();
    if (!hasStopped(local)) await cancel(local.id);
    throw new Error(explainFailure(error));
  } finally {
    connection.abort();
    signal.removeEventListener('abort', hangUp);
  }
}
