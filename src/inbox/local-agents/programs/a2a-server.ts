// The responder that passes each task to an A2A server of the owner's own.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { HOUR, SECOND } from '../../../shared/clock.ts';
import { RESPONDER_LIMITS } from '../../../contract/responders.ts';
import { isTerminal, isTerminalOrInterrupted, type Message } from '../../../a2a/model/a2a-types.ts';
import { addressFor } from '../../../a2a/client/address.ts';
import type { RemoteTarget } from '../../../a2a/client/agent-fetch.ts';
import { type A2aClient, connect, WHOLE_HISTORY } from '../../../a2a/client/client.ts';
import { discover } from '../../../a2a/client/discovery.ts';
import { Failure } from '../../../a2a/client/failure.ts';
import { receivedFiles } from '../../../a2a/client/received-files.ts';
import type { RemoteTask } from '../../../a2a/client/remote-task.ts';
import type { RunInput, ProgramOutput, Run, Server } from '../run-input.ts';
import { historyOf } from '../run-input.ts';
import { hasTextArtifact, resultOf, tasksOf } from './a2a-result.ts';
import { addressed } from './a2a-question.ts';

/** How long a stopped run may still take to learn its task's id, and then again to cancel that task. */
const CANCEL_GRACE_MS = 2 * SECOND;
const MAX_POLL_MS = 2 * SECOND;
const HINTS: Partial<Record<Failure['kind'], string>> = {
  key: ' Check the key.',
  transient: ' Is the server running?',
};

type Network = Pick<RemoteTarget, 'client' | 'clock' | 'files'>;

async function connectTo(
  { url, key }: Server,
  network: Network,
  signal: AbortSignal,
): Promise<A2aClient & { streams: boolean }> {
  const target = {
    ...network,
    address: addressFor(url),
    isOwnerEntered: true,
    key: key || undefined,
    signal,
  };
  const card = await discover(target, url);
  // Callers' messages go only to the host that the owner named, whichever host the card names.
  const { pathname, search } = new URL(card.endpoint.url);
  const endpoint = { ...card.endpoint, url: new URL(url).origin + pathname + search };
  // The run's own timeout, which is an hour at most, decides how long the server may be silent.
  const overrides = {
    keyPlace: { in: 'bearer' },
    timeoutMs: HOUR,
    maxBytes: RESPONDER_LIMITS.outputBytes,
  } as const;
  return { ...connect(target, { ...card, endpoint }, overrides), streams: card.streams };
}

export async function cancelLocalTask(server: Server, id: string, network: Network): Promise<void> {
  const client = await connectTo(server, network, AbortSignal.timeout(CANCEL_GRACE_MS));
  await client.cancel(id);
}

/** Copies the sender's parts and metadata into a new message, so that the server sees none of the caller's ids. */
function messageFor(
  { from, instructions, notes, note, draft }: RunInput,
  messages: Pick<Message, 'parts' | 'metadata'>[],
): Message {
  const { a2a: _, a2a_message_id: __, ...metadata } = messages.at(-1)?.metadata ?? {};
  return {
    messageId: randomUUID(),
    role: 'ROLE_USER',
    parts: messages.flatMap(({ parts }) => parts),
    metadata: {
      ...metadata,
      intray: { from, instructions, notes, ...(note && { note }), ...(draft !== undefined && { draft }) },
    },
  };
}

export async function runLocalServer(server: Server, run: Run, network: Network): Promise<ProgramOutput> {
  const { input, signal, local } = run;
  const history = [...historyOf(input.task)];
  const senderMessages = (start: number): Message[] =>
    history.slice(start).filter(({ role }) => role === 'ROLE_USER');
  const files = receivedFiles(network.files);
  let taskId = local.task?.id;
  let { contextId } = local;
  /** The server's task, once it is terminal or interrupted. */
  let stopped: RemoteTask | undefined;

  function record(task: RemoteTask, isStatusUpdate = false): RemoteTask | undefined {
    taskId = task.taskId ?? taskId;
    contextId = task.contextId ?? contextId;
    // A continued task may for a moment still show the question that has just been answered.
    const showsOldQuestion =
      !isStatusUpdate &&
      task.state === 'input-required' &&
      taskId === local.task?.id &&
      task.status?.id === local.task?.questionId;
    if (isTerminalOrInterrupted(task.state) && !showsOldQuestion) stopped = task;
    signal.throwIfAborted();
    return stopped;
  }

  /** With no text in its artifacts, the answer may be in the history, one message a token. */
  async function withTokens(client: A2aClient, task: RemoteTask): Promise<RemoteTask> {
    const isWhole = task.history.length === 0 || hasTextArtifact(task);
    return task.taskId === null || isWhole ? task : client.get(task.taskId, WHOLE_HISTORY);
  }

  async function sendAndWait(
    client: A2aClient & { streams: boolean },
    messages: Pick<Message, 'parts' | 'metadata'>[],
  ): Promise<RemoteTask> {
    signal.throwIfAborted();
    local.isUnsettled = true;
    const message = { ...messageFor(input, messages), taskId, contextId };
    if (client.streams) {
      for await (const { task, isStatusUpdate } of tasksOf(client.sendStreaming(message), run))
        if (record(task, isStatusUpdate)) return task;
    } else record(await client.send(message, 1));
    // Polling serves a server with no streams, and a stream that ended early.
    for (let delay = 20; ; delay = Math.min(delay * 1.5, MAX_POLL_MS)) {
      if (stopped) return withTokens(client, stopped);
      if (taskId === undefined) throw new Error('The server answered with neither a task nor a message.');
      files.discard();
      await sleep(delay, undefined, { signal });
      record(await client.get(taskId, 1));
    }
  }

  /** The server may have ended the task by itself, so a cancel that fails is ignored. */
  async function cancel(): Promise<void> {
    if (taskId !== undefined) await cancelLocalTask(server, taskId, network).catch(() => {});
  }

  const connection = new AbortController();
  const disconnect = (): void =>
    void setTimeout(() => connection.abort(), taskId ? 0 : CANCEL_GRACE_MS).unref();
  signal.addEventListener('abort', disconnect);
  try {
    const client = await connectTo(server, { ...network, files }, connection.signal);
    const fromSender = local.task ? senderMessages(local.task.messages) : [];
    const answers = local.ownerParts ? [{ parts: local.ownerParts }] : fromSender;
    // A server that keeps its tasks in memory forgets them when it restarts, and then gets the whole task again.
    let task = await (answers.length === 0
      ? cancel()
      : sendAndWait(client, answers).catch((error: Failure) =>
          error.kind === 'no-task' ? undefined : Promise.reject(error),
        ));
    if (!task) {
      taskId = undefined;
      // The old context may still wait for the owner's answer, and would take the sender's words for it.
      if (local.ownerParts) contextId = undefined;
      task = await sendAndWait(client, senderMessages(0));
    }
    local.isUnsettled = !isTerminal(task.state);
    const result = addressed(resultOf(task), task);
    files.discard(result.files.filter((file) => 'file' in file));
    const question = { questionId: task.status?.id || null, messages: history.length };
    return {
      ...result,
      local: { contextId, task: result.kind === 'ask' && taskId ? { id: taskId, ...question } : undefined },
    };
  } catch (error) {
    connection.abort();
    if (!stopped) await cancel();
    throw error instanceof Failure ? new Error(error.message + (HINTS[error.kind] ?? '')) : error;
  } finally {
    connection.abort();
    files.discard();
    signal.removeEventListener('abort', disconnect);
  }
}
