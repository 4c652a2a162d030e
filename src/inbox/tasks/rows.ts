import { defaultContextId } from '../../a2a/model/new-task.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Bucket, Direction } from '../../contract/tasks.ts';
import type { Priority } from '../../contract/priorities.ts';
import type { TaskState } from '../../a2a/model/a2a-types.ts';
import type { Reader } from '../../sqlite/store.ts';
import { isLocal } from '../../contract/is-local.ts';

/**
 * `dismissed` is a request that finished without being approved. The owner sees it as done.
 * `sent-waiting` is a sent task that waits for the owner, and is listed in both Sent and the Inbox.
 */
export type StoredBucket = Bucket | 'dismissed' | 'sent-waiting';
export type Flag = 0 | 1;

/** A priority as it is stored. */
export const RANK_OF = { high: 1, normal: 0, low: -1 } as const satisfies Record<Priority, number>;
export type Rank = (typeof RANK_OF)[Priority];

/** A row of `tasks`; the migrations explain the columns. */
export interface TaskRow {
  seq: number;
  id: string;
  contextId: string;
  namedContext: Flag;
  agentId: string;
  contactId: string;
  state: TaskState;
  direction: Direction;
  bucket: StoredBucket;
  createdAt: number;
  updatedAt: number;
  setBacks: number;
  answeredAt: number | null;
  snoozedUntil: number | null;
  collectedBy: 'fetched' | 'streamed' | null;
  collectedAt: number | null;
  unread: Flag;
  flagged: Flag;
  hasFiles: Flag;
  hasDraft: Flag;
  priority: Rank;
  version: number;
  messages: number;
  bytes: number;
  replySeq: number | null;
  subject: string;
  preview: string;
  status: string | null;
}

export function priorityOf({ priority }: Pick<TaskRow, 'priority'>): Priority {
  return priority === RANK_OF.high ? 'high' : priority === RANK_OF.low ? 'low' : 'normal';
}

/** The task is in Requests, or finished there without the owner's approval. */
export function isQuarantined({ bucket }: Pick<TaskRow, 'bucket'>): boolean {
  return bucket === 'requests' || bucket === 'dismissed';
}

/** Neither quarantined, flagged nor a local request: the only tasks that a local agent may learn of. */
export function isCleared(task: Pick<TaskRow, 'bucket' | 'flagged' | 'direction'>): boolean {
  return !isQuarantined(task) && task.flagged === 0 && !isLocal(task);
}

/** Whether screening ever flagged the task, even if the owner has since released it. Such mail is never answered unattended. */
export function wasFlagged({ sql }: Reader, task: TaskRow): boolean {
  return sql('SELECT 1 FROM entries WHERE taskSeq = ? AND findings NOT NULL').get(task.seq) !== undefined;
}

export function hasWrittenSince({ sql }: Reader, task: TaskRow, entrySeq: number): boolean {
  const later = sql(`SELECT 1 FROM entries WHERE taskSeq = ? AND seq > ? AND side = 'them'`);
  return later.get(task.seq, entrySeq) !== undefined;
}

/** The `seq` of the contact's latest entry that asks for a decision. */
export function decisionEntryOf({ sql }: Reader, task: TaskRow): number | undefined {
  return sql<number>('SELECT entrySeq FROM decisionEntries WHERE taskSeq = ?').pluck().get(task.seq);
}

export interface ReminderRow {
  at: number;
  isDue: Flag;
}

export function reminderOf({ sql }: Reader, task: TaskRow): ReminderRow | undefined {
  return sql<ReminderRow>('SELECT at, isDue FROM reminders WHERE taskSeq = ?').get(task.seq);
}

/** The side that wrote the task's latest message. */
export function lastSpeaker({ sql }: Reader, task: TaskRow): string | undefined {
  const side = sql<string>(`SELECT side FROM entries WHERE taskSeq = ? AND side <> 'note' ORDER BY seq DESC`);
  return side.pluck().get(task.seq);
}

export function taskById({ sql }: Reader, id: string): TaskRow | undefined {
  return sql<TaskRow>('SELECT * FROM tasks WHERE id = ?').get(id);
}

export function taskBySeq({ sql }: Reader, seq: number): TaskRow | undefined {
  return sql<TaskRow>('SELECT * FROM tasks WHERE seq = ?').get(seq);
}

/** 0 if there is no task. */
export function newestSeq({ sql }: Reader): number {
  return sql<number | null>('SELECT max(seq) FROM tasks').pluck().get() ?? 0;
}

export function isFromStranger({ sql }: Reader, { contactId }: TaskRow): boolean {
  return sql(`SELECT 1 FROM contacts WHERE id = ? AND kind = 'anonymous'`).get(contactId) !== undefined;
}

export function noSuchTask(id: string): IntrayError {
  return new IntrayError('task_not_found', `There is no task with the id ${id}.`);
}

export function requireTask(store: Reader, id: string): TaskRow {
  const task = taskById(store, id.toLowerCase());
  if (!task) throw noSuchTask(id);
  return task;
}

/** SQL that selects the `seq` of each task that `:contactId` has in `:contextId`. Bind it with `inContext`. */
export const CONTEXT_SEQS = `
  SELECT seq FROM tasks WHERE contactId = :contactId AND contextId = :contextId AND namedContext
  UNION ALL
  SELECT seq FROM tasks WHERE id = :defaultTaskId AND contactId = :contactId AND contextId = :contextId AND NOT namedContext`;

export function inContext(contactId: string, contextId: string): Record<string, string> {
  return { contactId, contextId, defaultTaskId: defaultContextId(contextId) };
}

/** The latest `limit` tasks of this task's thread and the task itself, oldest first. */
export function readThread(store: Reader, task: TaskRow, limit: number): TaskRow[] {
  if (isFromStranger(store, task)) return [task];
  return store
    .sql<TaskRow>(
      `SELECT * FROM tasks WHERE seq = :seq OR seq IN (${CONTEXT_SEQS} ORDER BY seq DESC LIMIT :limit) ORDER BY seq`,
    )
    .all({ ...inContext(task.contactId, task.contextId), seq: task.seq, limit });
}
