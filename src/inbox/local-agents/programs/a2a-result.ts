// Turns what a responder's A2A server sends into progress and an answer for the caller.
import { isTerminalOrInterrupted } from '../../../a2a/model/a2a-types.ts';
import { addParts, mayBeToken, saysDone, TokenJoiner } from '../../../a2a/client/fragments.ts';
import {
  type GivenRemoteMessage,
  joinMessages,
  type RemoteEvent,
  type RemoteMessage,
  type RemotePart,
  type RemoteTask,
  sinceOurs,
} from '../../../a2a/client/remote-task.ts';
import type { ProgramOutput, Run } from '../run-input.ts';
import { textOf } from '../../../a2a/model/text-of.ts';

export const hasTextArtifact = ({ state, artifacts }: RemoteTask): boolean =>
  state === 'completed' && artifacts.some(({ parts }) => textOf(parts).trim() !== '');

/** Yields the task after each status. Only one that has stopped has its history and artifacts. */
export async function* tasksOf(
  events: AsyncIterable<RemoteEvent>,
  run: Pick<Run, 'onChunk' | 'onProgress'>,
): AsyncGenerator<{ task: RemoteTask; isStatusUpdate: boolean }> {
  const artifacts = new Map<string | symbol, GivenRemoteMessage>();
  const joiner = new TokenJoiner();
  let history: GivenRemoteMessage[] = [];
  /** A lone word, which is progress unless a token follows it. */
  let held: RemoteMessage | undefined;

  function report(message: RemoteMessage | undefined): void {
    if (held && !joiner.isInRun) run.onProgress(textOf(held.parts));
    held = undefined;
    if (!message || joiner.isInRun) return;
    if (mayBeToken(message)) held = message;
    else run.onProgress(textOf(message.parts));
  }

  function addArtifact(artifact: GivenRemoteMessage, append: boolean): void {
    const earlier = append ? artifacts.get(artifact.id) : undefined;
    const parts = addParts(earlier?.parts ?? [], artifact.parts, append);
    const isNameless = artifact.id === '' && !append && artifacts.has('');
    artifacts.set(isNameless ? Symbol() : artifact.id, {
      ...artifact,
      parts,
      thought: (earlier?.thought ?? '') + artifact.thought,
    });
  }

  for await (const event of events) {
    if (event.type === 'artifactUpdate') {
      report(undefined);
      if (event.append || artifacts.size === 0)
        run.onChunk(textOf(addParts([], event.artifact.parts, false)));
      addArtifact(event.artifact, event.append);
      continue;
    }
    const { task } = event;
    const isStatusUpdate = event.type === 'statusUpdate';
    if (task.history.length > 0) ({ history } = task);
    for (const artifact of task.artifacts) addArtifact(artifact, false);
    if (isTerminalOrInterrupted(task.state)) {
      yield { task: { ...task, history, artifacts: [...artifacts.values()] }, isStatusUpdate };
      // The stream goes on only if that was the question which has just been answered.
      history = [];
      continue;
    }
    yield { task, isStatusUpdate };
    if (!isStatusUpdate) continue;
    if (task.status && task.state === 'working') {
      history.push(task.status);
      joiner.add(task.status);
    }
    if (task.status?.parts.length) report(task.status);
    else run.onProgress('');
  }
}

/** The server's calls to its own tools are no part of its answer. */
function contentOf(given: RemotePart[]): Omit<ProgramOutput, 'kind'> {
  const parts = given.filter(({ isToolCall }) => !isToolCall);
  const data = parts.flatMap((part) => ('data' in part ? [part.data] : []));
  return {
    text: textOf(parts),
    files: parts.flatMap((part): ProgramOutput['files'] => {
      const details = { name: part.filename ?? 'file', mediaType: part.mediaType };
      if ('raw' in part) return [{ ...details, base64: part.raw }];
      return 'file' in part ? [{ ...details, file: part.file, size: part.size }] : [];
    }),
    links: parts.flatMap((part) => ('url' in part ? part.url : [])),
    data: data.length > 1 ? data : data[0],
  };
}

/** The last message, with the text that was streamed before it unless the message says that over again. */
function lastWords(task: RemoteTask): RemotePart[] {
  const { messages } = joinMessages(task);
  const [last, before] = [messages.at(-1), messages.at(-2)];
  if (!last || !before?.isJoined || last.isJoined) return last?.parts ?? [];
  if (task.state === 'completed' && saysDone(last)) return before.parts;
  return textOf(last.parts).length >= textOf(before.parts).length
    ? last.parts
    : [...before.parts, ...last.parts];
}

/** Reads a task that is terminal or interrupted as an answer, or throws if it failed. */
export function resultOf(task: RemoteTask): ProgramOutput {
  const { state, status, artifacts } = task;
  const history = sinceOurs(task.history);
  const parts = lastWords({ ...task, history });
  const thoughtOf = (messages: GivenRemoteMessage[], between: string): string =>
    messages.flatMap((each) => each.thought || []).join(between);
  const said = [...history.filter(({ id }) => id !== status?.id), ...(status ? [status] : [])];
  const thought = thoughtOf(artifacts, '\n\n') || thoughtOf(said, '') || undefined;
  if (state === 'input-required') return { kind: 'ask', ...contentOf(parts), thought };
  if (state === 'rejected') return { kind: 'decline', ...contentOf(parts), thought };
  if (state !== 'completed')
    throw new Error(
      `The server's task ended as ${state}. ${textOf(status?.parts ?? parts).slice(0, 2000)}`.trim(),
    );
  // The artifacts are the answer, and the status beside them often says no more than "Done".
  const output = artifacts.flatMap((artifact) => artifact.parts);
  return { kind: 'reply', ...contentOf(hasTextArtifact(task) ? output : [...parts, ...output]), thought };
}
