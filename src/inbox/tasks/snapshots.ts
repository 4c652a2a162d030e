// A snapshot is a task as its caller sees it, as A2A JSON.
import { submittedStatus } from '../../a2a/model/new-task.ts';
import type { StoredPart } from '../../contract/tasks.ts';
import { type Message, type TaskSnapshot, type TaskStatus, A2A_STATES } from '../../a2a/model/a2a-types.ts';
import type { Reader } from '../../sqlite/store.ts';
import { attachFiles, fileBytes, type StoredMessage } from './files.ts';
import type { TaskRow } from './rows.ts';

/** The columns of a task that its caller's view is made from. */
export type SnapshotRow = Pick<
  TaskRow,
  'seq' | 'id' | 'contextId' | 'state' | 'updatedAt' | 'hasFiles' | 'replySeq' | 'status'
>;

export interface SnapshotOptions {
  /** Only the latest messages; unset is all of them. */
  historyLength?: number;
  /** True always lists artifacts, false never does, and unset lists them if there are any. */
  artifacts?: boolean;
  /** The history's messages as stored JSON, joined by commas, if they have been read already. */
  history?: string;
  /** Returns a placeholder for a file's bytes. Unset, the bytes themselves are included. */
  base64Of?: (fileId: number, size: number) => string;
}

export const replyArtifactId = (taskId: string): string => `${taskId}-reply`;

export function statusOf(task: SnapshotRow): TaskStatus {
  if (task.status === null) return submittedStatus(task, task.updatedAt);
  return {
    state: A2A_STATES[task.state],
    message: JSON.parse(task.status) as Message,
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

/** Stored JSON is spliced in, and parsed only to put files back. */
export function readSnapshot(store: Reader, task: SnapshotRow, options: SnapshotOptions = {}): TaskSnapshot {
  const { historyLength, artifacts } = options;
  const base64Of =
    options.base64Of ??
    ((fileId: number, size: number): string => fileBytes(store, fileId, size).toString('base64'));

  const contextId = JSON.stringify(task.contextId);
  let json = `{"id":"${task.id}","contextId":${contextId},"status":${statusJson(task, contextId)}`;
  if (artifacts !== false && task.replySeq !== null) {
    let parts =
      store.sql<string>(`SELECT message -> 'parts' FROM entries WHERE seq = ?`).pluck().get(task.replySeq) ??
      '[]';
    if (task.hasFiles) parts = JSON.stringify(attachFiles(JSON.parse(parts) as StoredPart[], base64Of));
    json += `,"artifacts":[{"artifactId":"${replyArtifactId(task.id)}","name":"reply","parts":${parts}}]`;
  } else if (artifacts) json += ',"artifacts":[]';
  if (historyLength !== 0) {
    let history = `[${options.history ?? storedHistory(store, task, historyLength)}]`;
    if (task.hasFiles)
      history = JSON.stringify(
        (JSON.parse(history) as StoredMessage[]).map((message) => ({
          ...message,
          parts: attachFiles(message.parts, base64Of),
        })),
      );
    json += `,"history":${history}`;
  }
  return { id: task.id, state: task.state, json: `${json}}` };
}
