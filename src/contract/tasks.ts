import { z } from 'zod';
import { FOLDERS } from './folders.ts';
import { LIMITS } from '../shared/limits.ts';
import { byId, id, type Page, procedure, type Undoable, undoable } from './procedure.ts';
import type { Priority } from './priorities.ts';
import type { Finding } from './screening.ts';
import type { Json, Part, Task, TaskState } from '../a2a/model/a2a-types.ts';
import type { FileRef } from '../a2a/model/files.ts';

/** Where a task is stored: each task is in exactly one bucket. A `Folder` is a view of one or more buckets. */
export type Bucket = 'requests' | 'waiting' | 'asked' | 'snoozed' | 'done' | 'sent';

/** `outgoing` is a task that the owner or a local agent sent to another agent. For `local`, see `isLocal`. */
export type Direction = 'incoming' | 'outgoing' | 'local';

/** What a local request takes: words, a decision, a decision that only the window may accept, or no answer. */
export type LocalKind = 'question' | 'form' | 'hook' | 'notice';

export const folder = z.enum(FOLDERS);
export type Folder = z.infer<typeof folder>;

export interface Sender {
  id: string;
  /** `remote` is the other end of a task that the owner sent. `local` makes local requests, and its address is its folder. */
  kind: 'caller' | 'anonymous' | 'owner' | 'remote' | 'local';
  name: string;
  address: string | null;
  /** The name that an anonymous sender gave. Nothing proves it. */
  statedName?: string;
  /** For `remote`: the id of the contact whose address this is. */
  joinedTo?: string;
}

/**
 * How far a task that the owner sent has come.
 * - `review`: a local agent wrote it, and it waits for `outbound.approve`.
 * - `queued`: a message or a cancel has yet to reach the other agent.
 * - `following`: the other agent has it. `settled`: it is finished, or they asked a question.
 * - `stuck`: trying again would not help, so it waits for `outbound.retry` or `outbound.cancel`.
 */
export type OutboxState = 'review' | 'queued' | 'following' | 'settled' | 'stuck';

export interface TaskSummary {
  id: string;
  /** Rises with each message, answer, change of state or move. See `seen`. */
  version: number;
  contextId: string;
  state: TaskState;
  direction: Direction;
  bucket: Bucket;
  /** The agent's slug. */
  agent: string;
  contact: Sender;
  subject: string;
  /** The start of the latest message. */
  preview: string;
  createdAt: number;
  updatedAt: number;
  unread: boolean;
  /** No local agent sees it until the owner releases it: screening flagged it, or a stranger has written in it again. */
  flagged: boolean;
  /** It is `flagged`, and screening found something in it. */
  hasFindings: boolean;
  hasFiles: boolean;
  hasDraft: boolean;
  /** An answer is in its undo window. */
  sending: boolean;
  snoozedUntil: number | null;
  /** In the order of their names. Like the priority, they never leave the owner API. */
  labels: string[];
  priority: Priority;
  /** When the task fails unless it is answered. Only on an open task whose caller gave one. */
  deadline?: number;
  /** When the owner is to be told that no answer has come. It `isDue` from then until they read the task. */
  reminder?: { at: number; isDue: boolean };
  /** Only on a task that the owner sent. */
  outbox?: OutboxState;
  /** Only on an open request to connect. Nothing proves the address yet. */
  introduction?: { address: string | null };
  /** Only on a local request. */
  local?: LocalKind;
}

/** A message, a change of state, or both. */
export interface Entry {
  id: number;
  at: number;
  /** `them` is the contact; `us` the owner or a local agent; `note` is Intray's record for the owner. */
  from: 'them' | 'us' | 'note';
  /** The state that it moved the task to. */
  state: TaskState | null;
  /** For `us`: `owner`, `intray`, or a local agent's name. */
  author: string | null;
  /** `owner` when the owner sent what an agent wrote. */
  approvedBy: string | null;
  /** The unverified `X-A2A-Agent-ID`. */
  claimedAgentId: string | null;
  /** The plain-text body; findings point into it. */
  body: string;
  parts: Part[];
  findings: Finding[];
  /** The message did not fit in this result, so `body`, `parts` and `findings` are empty. `tasks.entry` gives it whole. */
  isLeftOut?: true;
}

export interface TaskDetail extends TaskSummary {
  /** Every entry. Only the latest messages, up to `LIMITS.openedBytes` in one result, and the decision of the task that was asked for, come with their content. */
  entries: Entry[];
  /** How many more messages local agents may send in its thread without review. Null if the owner has not said. */
  allowance: number | null;
  /** When the caller first fetched the latest answer or question. Webhook deliveries are in `webhooks.log`. */
  collected: { by: 'fetched' | 'streamed'; at: number } | null;
  /** Its sender is blocked or has no key that works, and so cannot collect an answer. */
  isSenderShutOut: boolean;
  /** The answer that is in its undo window. */
  pending: { kind: AnswerKind; text: string; sendsAt: number; undo: string } | null;
}

export const attachment = z.object({
  name: z.string().min(1).max(255),
  mediaType: z.string().max(255).optional(),
  /** From an upload, which takes the bytes. */
  file: z.int(),
  size: z.int().min(0),
});
export type Attachment = z.infer<typeof attachment>;

/** What the owner or a local agent writes, in an answer, a draft or an outgoing task. */
export const content = z.object({
  text: z
    .string()
    .max(LIMITS.textCharacters, `text is limited to ${LIMITS.textCharacters} characters; attach it as a file`)
    .default(''),
  files: z
    .array(attachment)
    .max(LIMITS.parts - 2)
    .default([]),
  /** Files that the caller fetches from the web itself. */
  links: z
    .array(z.url({ protocol: /^https?$/, normalize: true, error: 'give a whole http or https address' }))
    .max(LIMITS.parts)
    .optional(),
  /** It was read from JSON. `z.json()` would copy it, and drop a `__proto__` key. */
  data: z.custom<Json>().optional(),
});
export type Content = z.infer<typeof content>;

export const answerKind = z.enum(['reply', 'ask', 'update', 'decline']);
export type AnswerKind = z.infer<typeof answerKind>;

/** The id of the latest entry that an answer's author has read. A later message from the sender makes the answer stale. */
export const seenEntry = z.int().optional();

/**
 * The version of each task, by id, that was on the screen when the owner acted. A task at another version is
 * refused, or left out if the action covers several. Without it, the action applies to the tasks as they are.
 */
export const seen = z.record(id, z.int()).optional();
export type Seen = Record<string, number>;

/** A window or device on which the owner writes. Each keeps its own unsent writing. */
export const screen = id.default('desktop');

/** The draft that the owner edited into an answer. */
export const draftSource = z.object({ version: z.int(), author: id });
export type DraftSource = z.infer<typeof draftSource>;

export const byIds = z.object({ ids: z.array(id).min(1).max(LIMITS.bulkTasks) });
export const bySeenIds = byIds.extend({ seen });

export const paging = z.object({
  cursor: z.string().max(256).optional(),
  limit: z.int().min(1).max(LIMITS.ownerPageSize).default(LIMITS.defaultPageSize),
});

/** A download of the procedure that returns this gives the file's bytes. */
export interface StoredFile extends FileRef {
  name: string;
  mediaType: string;
}

export const taskProcedures = {
  /** Newest change first, but in `inbox` and `waiting` high priority comes before that. `agent` is a slug and `contact` an id. */
  'tasks.list': procedure(
    'scoped',
    paging.extend({
      folder: folder.default('inbox'),
      agent: id.optional(),
      contact: id.optional(),
      label: id.optional(),
    }),
  ).returns<Page<TaskSummary>>(),
  'tasks.counts': procedure('owner', z.object({ agent: id.optional(), contact: id.optional() })).returns<
    Record<Folder, number>
  >(),
  'tasks.get': procedure('read', byId).returns<TaskDetail>(),
  /** The tasks of this task's thread, oldest first: the latest `limit` of them, and this one. */
  'tasks.thread': procedure(
    'read',
    byId.extend({ limit: z.int().min(1).max(LIMITS.ownerPageSize).default(LIMITS.ownerPageSize) }),
  ).returns<TaskDetail[]>(),
  'tasks.entry': procedure('read', byId.extend({ entry: z.int() })).returns<Entry>(),
  /** The task as its caller sees it, without the files' bytes or the earlier messages of a large task. */
  'tasks.callerView': procedure('read', byId).returns<Task>(),
  /** `id` is the task's. */
  'files.read': procedure('read', byId.extend({ file: z.int() })).returns<StoredFile>(),
  'tasks.answer': procedure(
    'send',
    content.extend({
      id,
      kind: answerKind,
      seen,
      seenEntry,
      /** Where the answer returns if it is not sent. */
      screen,
      /** The answer is recorded as its author's, approved by the owner. */
      draft: draftSource.optional(),
      /** Gives the same reply or decline to the thread's other open tasks, or to those of them in `seen`. */
      closeThread: z.boolean().default(false),
      undoable,
    }),
  ).returns<TaskSummary & Undoable>(),
  'tasks.delete': procedure('owner', bySeenIds).returns<Undoable>(),
};
