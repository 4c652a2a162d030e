// A snapshot is a task as its caller sees it, as A2A JSON.
import { submittedStatus } from '../../a2a/model/new-task.ts';
import { readJson } from '../../shared/json.ts';
import { KB } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import {
  type Artifact,
  type Message,
  type TaskSnapshot,
  type TaskStatus,
  A2A_STATES,
} from '../../a2a/model/a2a-types.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { TaskRow } from './rows.ts';

/** The columns of a task that its caller's view is made from. */
export type SnapshotRow = Pick<
  TaskRow,
  'seq' | 'id' | 'contextId' | 'state' | 'updatedAt' | 'hasFiles' | 'bytes' | 'replySeq' | 'status'
>;

export interface SnapshotOptions {
  /** Only the latest messages; unset is all of them. */
  historyLength?: number;
  /** True always lists artifacts, false never does, and unset lists them if there are any. */
  artifacts?: boolean;
  /** The history's messages as stored JSON, joined by commas, if they have been read already. */
  history?: string;
}

/** A larger task is read a message at a time. */
const WHOLE_TASK_BYTES = 512 * KB;

export const replyArtifactId = (taskId: string): string => `${taskId}-reply`;

export function statusOf(task: SnapshotRow): TaskStatus {
  if (task.status === null) return submittedStatus(task, task.updatedAt);
  return {
    state: A2A_STATES[task.state],
    message: readJson(task.status) as Message,
    timestamp: new Date(task.updatedAt).toISOString(),
  };
}

/** The standard "received" status as a JSON template, split at its ids and its time. Filling it in beats serialising. */
const RECEIPT = JSON.stringify(submittedStatus({ id: '<task>', contextId: '<context>' }, 0))
  .replace(new Date(0).toISOString(), '<time>')
  .split(/(<task>|"<context>"|<time>)/);

/** `statusOf` as JSON. `contextId` is JSON already. */
function statusJson({ id, state, status, updatedAt }: SnapshotRow, contextId: string): string {
  const time = new Date(updatedAt).toISOString();
  if (status !== null) return `{"state":"${A2A_STATES[state]}","message":${status},"timestamp":"${time}"}`;
  let json = '';
  for (const piece of RECEIPT)
    json += piece === '<task>' ? id : piece === '"<context>"' ? contextId : piece === '<time>' ? time : piece;
  return json;
}

function storedHistory({ sql }: Reader, task: SnapshotRow, length = -1): string {
  return sql<string>(
    'SELECT message FROM entries WHERE taskSeq = ? AND message NOT NULL ORDER BY seq DESC LIMIT ?',
  )
    .pluck()
    .all(task.seq, length)
    .toReversed()
    .join();
}

/** The messages that the task has now, each read when it is reached. */
function lazyHistory({ sql }: Reader, task: SnapshotRow, length = -1): Iterable<string> {
  const seqs = sql<number>(
    'SELECT seq FROM entries WHERE taskSeq = ? AND message NOT NULL ORDER BY seq DESC LIMIT ?',
  )
    .pluck()
    .all(task.seq, length)
    .toReversed();
  return {
    *[Symbol.iterator]() {
      for (const seq of seqs) {
        const message = sql<string | null>('SELECT message FROM entries WHERE seq = ?').pluck().get(seq);
        if (!message)
          throw new IntrayError('task_not_found', 'The task was deleted while it was being read.');
        yield message;
      }
    },
  };
}

function artifactsJson({ sql }: Reader, { id, replySeq }: SnapshotRow, wanted?: boolean): string | undefined {
  if (wanted === false || replySeq === null) return wanted ? '[]' : undefined;
  const parts =
    sql<string>(`SELECT message -> 'parts' FROM entries WHERE seq = ?`).pluck().get(replySeq) ?? '[]';
  return `[{"artifactId":"${replyArtifactId(id)}","name":"reply","parts":${parts}}]`;
}

/** For a small task with no file, stored JSON is spliced in and nothing is parsed. */
export function readSnapshot(store: Reader, task: SnapshotRow, options: SnapshotOptions = {}): TaskSnapshot {
  const { id, state } = task;
  const { historyLength } = options;
  const contextId = JSON.stringify(task.contextId);
  let json = `{"id":"${id}","contextId":${contextId},"status":${statusJson(task, contextId)}`;
  const artifacts = artifactsJson(store, task, options.artifacts);
  if ((task.hasFiles || task.bytes > WHOLE_TASK_BYTES) && (artifacts || historyLength !== 0)) {
    const rest = {
      artifacts: artifacts === undefined ? undefined : (readJson(artifacts) as Artifact[]),
      history: historyLength === 0 ? undefined : lazyHistory(store, task, historyLength),
    };
    return { id, state, json: `${json}}`, rest };
  }
  if (artifacts) json += `,"artifacts":${artifacts}`;
  if (historyLength !== 0)
    json += `,"history":[${options.history ?? storedHistory(store, task, historyLength)}]`;
  return { id, state, json: `${json}}` };
}
