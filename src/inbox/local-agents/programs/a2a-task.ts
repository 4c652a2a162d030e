// A local A2A server's task, put together from its events and read as an answer.
import type { Attachment } from '../../../contract/tasks.ts';
import type { Artifact, Json, Message, Part, A2aState } from '../../../a2a/model/a2a-types.ts';
import type { RunResult } from '../run-input.ts';

// As the SDK writes JSON, which leaves out whatever is empty.
type Sparse<Holder extends { parts: Part[] }> = Omit<Holder, 'parts'> & { parts?: Part[] };
interface Status {
  state?: A2aState;
  message?: Sparse<Message>;
}

export interface LocalEvent {
  message?: Sparse<Message>;
  task?: {
    id: string;
    contextId?: string;
    status?: Status;
    artifacts?: Sparse<Artifact>[];
    history?: Sparse<Message>[];
  };
  statusUpdate?: { taskId: string; contextId?: string; status?: Status };
  artifactUpdate?: { taskId: string; contextId?: string; artifact?: Sparse<Artifact>; append?: boolean };
}

export interface LocalTask {
  id?: string;
  contextId?: string;
  status: Status;
  artifacts: Map<string, Part[]>;
  /** Its latest word in the history. */
  said?: Part[];
}

export function textIn(parts: Part[] = []): string {
  return parts.flatMap((part) => ('text' in part ? part.text : [])).join('\n\n');
}

/** Appended text carries on from the text before it, since that is how tokens come. */
function appendTo(parts: Part[], [first, ...rest]: Part[]): void {
  const last = parts.at(-1);
  if (first && last && 'text' in first && 'text' in last) last.text += first.text;
  else if (first) parts.push(first);
  parts.push(...rest);
}

export function apply(local: LocalTask, { message, task, statusUpdate, artifactUpdate }: LocalEvent): void {
  const update = statusUpdate ?? artifactUpdate;
  local.id = task?.id ?? update?.taskId ?? local.id;
  local.contextId = (task ?? update ?? message)?.contextId ?? local.contextId;
  local.status = message
    ? { state: 'TASK_STATE_COMPLETED', message }
    : ((task ?? statusUpdate)?.status ?? local.status);
  for (const { artifactId, parts = [] } of task?.artifacts ?? []) local.artifacts.set(artifactId, parts);
  const latest = task?.history?.at(-1);
  if (latest?.role === 'ROLE_AGENT') local.said = latest.parts;
  if (!artifactUpdate?.artifact) return;
  const { artifactId, parts = [] } = artifactUpdate.artifact;
  const earlier = artifactUpdate.append ? local.artifacts.get(artifactId) : undefined;
  if (earlier) appendTo(earlier, parts);
  else local.artifacts.set(artifactId, parts);
}

function contentOf(parts: Part[]): Omit<RunResult, 'kind'> {
  const files: Attachment[] = [];
  const links: string[] = [];
  const data: Json[] = [];
  for (const part of parts)
    if ('raw' in part)
      files.push({ name: part.filename ?? 'file', mediaType: part.mediaType, base64: part.raw });
    else if ('url' in part) links.push(part.url);
    else if ('data' in part) data.push(part.data);
  return { text: textIn(parts), files, links, data: data.length > 1 ? data : data[0] };
}

/** For a task that has stopped working. Throws if it failed. */
export function outcomeOf({ status, artifacts, said = [] }: LocalTask): RunResult {
  const words = status.message?.parts ?? said;
  switch (status.state) {
    case 'TASK_STATE_COMPLETED': {
      // An artifact is the answer, and the status beside it often says no more than "Done".
      const made = [...artifacts.values()].flat();
      return { kind: 'reply', ...contentOf(textIn(made) === '' ? [...words, ...made] : made) };
    }
    case 'TASK_STATE_INPUT_REQUIRED':
      return { kind: 'ask', ...contentOf(words) };
    case 'TASK_STATE_REJECTED':
      return { kind: 'decline', ...contentOf(words) };
    default: {
      const state = status.state?.replace('TASK_STATE_', '').replace('_', '-').toLowerCase();
      throw new Error(`The server's task ended as ${state}. ${textIn(words).slice(0, 2000)}`.trim());
    }
  }
}
