// The only code that writes tasks, and the only caller of `insertEntry`.
import { LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Clock } from '../../shared/clock.ts';
import {
  isTerminal,
  isTerminalOrInterrupted,
  type Message,
  type TaskState,
} from '../../a2a/model/a2a-types.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { insertEntry, type MessageEntry, type NewEntry } from './entries.ts';
import { hasFile, weigh } from './files.ts';
import { bucketOf, type Filing, filingOf } from './filing.ts';
import type { Rank, TaskRow } from './rows.ts';
import { bodyOf, previewOf, subjectOf } from './text.ts';
import { createSetBackCounter } from './set-backs.ts';

export interface Change {
  /** A key has been offered to the sender, whose streams and webhooks should hear of it though the task is as it was. */
  hasNewOffer?: true;
  /** The new state, and the status message that the caller reads. Null is the standard "received" message. */
  to?: { state: TaskState; status: Message | null };
  entry?: NewEntry;
  /** It happened in another copy of this inbox, `at` that time. It may replace a final state, and starts nothing. */
  isRecovered?: boolean;
  at?: number;
  /** The task has ended already, but its caller was shown this state instead. */
  replacesEnding?: boolean;
  filing?: Filing;
  flags?: Partial<
    Pick<
      TaskRow,
      'unread' | 'flagged' | 'hasDraft' | 'collectedBy' | 'collectedAt' | 'updatedAt' | 'version' | 'replySeq'
    >
  >;
}

export interface NewTask extends Pick<
  TaskRow,
  'id' | 'contextId' | 'namedContext' | 'agentId' | 'contactId' | 'createdAt'
> {
  /** Unset is `incoming`. */
  direction?: TaskRow['direction'];
  filing: Filing;
  entry: MessageEntry;
  isRecovered?: boolean;
  awaitsRules?: boolean;
}

export interface TaskChange {
  /** Null for a new task. */
  before: TaskRow | null;
  task: TaskRow;
  entry: (NewEntry & { seq: number }) | null;
  /** Its status or history differs, as its caller would see it. */
  visibleToCaller: boolean;
  hasNewOffer?: true;
  /** Another copy of this inbox made it, and has already run its responders and told its webhooks. */
  isRecovered?: boolean;
  /** The task is new, and its responder and notification wait until the owner's rules have run. */
  awaitsRules?: boolean;
}

/** How a feature follows tasks. Every listener is listed in inbox.ts. */
export interface TaskListener {
  /** For rows that must be stored with the change or not at all. Throwing rolls the change back. */
  inTransaction?(tx: Transaction, change: TaskChange): void;
  afterCommit?(change: TaskChange): void;
  /** Runs while the task's rows can still be read. */
  beforeRemoval?(tx: Transaction, task: TaskRow): void;
}

/** Pass a row that was read in the same transaction, since `change` writes all of it back. */
export interface Changes {
  create(tx: Transaction, task: NewTask): TaskRow;
  change(tx: Transaction, task: TaskRow, change: Change): TaskRow;
  /** No listener hears of it, and `change` never writes the priority back. */
  prioritize(tx: Transaction, task: Pick<TaskRow, 'seq'>, rank: Rank): void;
  /** Adds a note without rewriting the task, which is quick enough for intake. No listener hears of it. */
  addNote(tx: Transaction, task: Pick<TaskRow, 'seq'>, note: string): void;
  /** Records that the owner has approved what a local agent wrote in a task that is yet to be sent. */
  approve(tx: Transaction, task: TaskRow): TaskRow;
  /** Turns an answer that the caller was not shown into a note. */
  withdraw(tx: Transaction, task: TaskRow, entrySeq: number, note: string): TaskRow;
  /** Rows that reference the task go with it. `remember` keeps its id, so that a late retry cannot create it again. */
  remove(tx: Transaction, task: TaskRow, remember: boolean): void;
  /** Called once, when the inbox opens. Listeners run in the order given. */
  setListeners(listeners: readonly TaskListener[]): void;
}

export function alreadyFinished(task: TaskRow, hint: string): IntrayError {
  return new IntrayError('unsupported_operation', `Task ${task.id} is already ${task.state}. ${hint}`);
}

/** Reading a task, drafting for it and a local agent's reports of progress would not change what the owner does with it. */
function isNewVersion(before: TaskRow, task: TaskRow, entry: NewEntry | undefined): boolean {
  if (entry?.side === 'us' && task.state === 'working' && entry.author !== 'owner') return false;
  return (['messages', 'state', 'bucket', 'snoozedUntil', 'flagged'] as const).some(
    (column) => task[column] !== before[column],
  );
}

function addMessage(
  task: TaskRow,
  { side, message, json, body, preview, findings }: MessageEntry,
  entrySeq: number,
): void {
  task.messages += 1;
  task.bytes += weigh(message, json);
  task.preview =
    preview?.slice(0, LIMITS.subjectCharacters).toWellFormed() ??
    previewOf(message.parts, body ?? bodyOf(message.parts));
  task.unread = side === 'them' ? 1 : 0;
  if (hasFile(message.parts)) task.hasFiles = 1;
  if (findings?.length) task.flagged = 1;
  if (message.role !== 'ROLE_AGENT') return;
  task.answeredAt ??= task.updatedAt;
  if (task.state === 'completed') task.replySeq = entrySeq;
}

export function createChanges(store: Reader, clock: Clock): Changes {
  const countSetBacks = createSetBackCounter(store);
  let listeners: readonly TaskListener[] = [];

  function notifyListeners(tx: Transaction, change: TaskChange): TaskRow {
    tx.afterCommit(() => {
      for (const listener of listeners) listener.afterCommit?.(change);
    });
    for (const listener of listeners) listener.inTransaction?.(tx, change);
    return change.task;
  }

  function create(
    tx: Transaction,
    {
      id,
      contextId,
      namedContext,
      agentId,
      contactId,
      createdAt,
      direction = 'incoming',
      filing,
      entry,
      isRecovered,
      awaitsRules,
    }: NewTask,
  ): TaskRow {
    const { message, body = bodyOf(message.parts) } = entry;
    const updatedAt = clock.now();
    const task: TaskRow = {
      seq: 0,
      id,
      contextId,
      namedContext,
      agentId,
      contactId,
      state: 'submitted',
      direction,
      bucket: bucketOf('submitted', filing),
      createdAt,
      updatedAt,
      setBacks: countSetBacks(updatedAt),
      answeredAt: null,
      snoozedUntil: null,
      collectedBy: null,
      collectedAt: null,
      unread: entry.side === 'them' ? 1 : 0,
      flagged: entry.findings?.length ? 1 : 0,
      hasFiles: hasFile(message.parts) ? 1 : 0,
      hasDraft: 0,
      priority: 0,
      version: 1,
      messages: 1,
      bytes: weigh(message, entry.json),
      replySeq: null,
      subject: subjectOf(message.metadata, message.parts, body),
      preview: entry.preview ?? previewOf(message.parts, body),
      status: null,
    };
    // Parameters are bound by position, which is several times quicker than by name.
    task.seq = Number(
      tx
        .sql(
          `INSERT INTO tasks (id, contextId, namedContext, agentId, contactId, state, direction, bucket, createdAt, updatedAt,
           setBacks, unread, flagged, hasFiles, hasDraft, messages, bytes, subject, preview)
         VALUES (?, ?, ?, ?, ?, 'submitted', ?, ?, ?, ?, ?, ?, ?, ?, 0, 1, ?, ?, ?)`,
        )
        .run(
          id,
          contextId,
          namedContext,
          agentId,
          contactId,
          direction,
          task.bucket,
          createdAt,
          updatedAt,
          task.setBacks,
          task.unread,
          task.flagged,
          task.hasFiles,
          task.bytes,
          task.subject,
          task.preview,
        ).lastInsertRowid,
    );
    const seq = insertEntry(tx, task.seq, createdAt, 'submitted', entry);
    return notifyListeners(tx, {
      before: null,
      task,
      entry: { ...entry, seq },
      visibleToCaller: true,
      isRecovered,
      awaitsRules,
    });
  }

  function change(
    tx: Transaction,
    before: TaskRow,
    {
      hasNewOffer,
      to,
      entry,
      filing = filingOf(before),
      flags,
      replacesEnding,
      isRecovered,
      at = clock.now(),
    }: Change,
  ): TaskRow {
    if (to && isTerminal(before.state) && !isRecovered && !replacesEnding)
      throw alreadyFinished(before, 'A finished task cannot change.');
    const task = { ...before };
    const visibleToCaller = to !== undefined || (entry !== undefined && entry.side !== 'note');
    // A clock that was set back must not reorder a task's own changes.
    if (visibleToCaller) task.updatedAt = isRecovered ? at : Math.max(at, before.updatedAt);
    if (to) {
      task.state = to.state;
      task.status = to.status && JSON.stringify(to.status);
      task.collectedBy = task.collectedAt = null;
    }
    task.bucket = bucketOf(task.state, filing);
    task.snoozedUntil = task.bucket === 'snoozed' && typeof filing === 'object' ? filing.snoozedUntil : null;

    const movedTo = task.state === before.state ? null : task.state;
    const written = entry ? { ...entry, seq: insertEntry(tx, task.seq, at, movedTo, entry) } : null;
    if (written && written.side !== 'note') addMessage(task, written, written.seq);
    // A progress update keeps the draft, unless the update is that draft, sent with the owner's approval.
    const isAnswered =
      entry?.side === 'us' && (isTerminalOrInterrupted(task.state) || entry.approvedBy !== undefined);
    if (isAnswered || isTerminal(task.state)) task.hasDraft = 0;
    Object.assign(task, flags);
    if (visibleToCaller || flags?.updatedAt !== undefined)
      task.setBacks = countSetBacks(task.updatedAt, isRecovered);
    if (flags?.version === undefined && isNewVersion(before, task, entry)) task.version += 1;

    tx.sql(
      `UPDATE tasks SET state = :state, bucket = :bucket, updatedAt = :updatedAt, answeredAt = :answeredAt,
         snoozedUntil = :snoozedUntil, collectedBy = :collectedBy, collectedAt = :collectedAt, unread = :unread,
         flagged = :flagged, hasFiles = :hasFiles, hasDraft = :hasDraft, messages = :messages, bytes = :bytes,
         replySeq = :replySeq, preview = :preview, status = :status, version = :version, setBacks = :setBacks
       WHERE seq = :seq`,
    ).run(task);
    return notifyListeners(tx, {
      before,
      task,
      entry: written,
      visibleToCaller: visibleToCaller || hasNewOffer === true,
      hasNewOffer,
      isRecovered,
    });
  }

  return {
    create,
    change,
    prioritize: (tx, { seq }, rank) =>
      void tx.sql('UPDATE tasks SET priority = ? WHERE seq = ?').run(rank, seq),
    addNote: (tx, { seq }, note) => void insertEntry(tx, seq, clock.now(), null, { side: 'note', note }),
    approve(tx, task) {
      tx.sql(`UPDATE entries SET approvedBy = 'owner' WHERE taskSeq = ? AND side = 'us'`).run(task.seq);
      return change(tx, task, { flags: { unread: 0 } });
    },
    withdraw(tx, task, entrySeq, note) {
      tx.sql(`UPDATE entries SET side = 'note', state = NULL, message = NULL, note = ? WHERE seq = ?`).run(
        note,
        entrySeq,
      );
      const replySeq = task.replySeq === entrySeq ? null : task.replySeq;
      return change(tx, { ...task, messages: task.messages - 1 }, { flags: { replySeq }, isRecovered: true });
    },
    remove(tx, task, remember) {
      for (const listener of listeners) listener.beforeRemoval?.(tx, task);
      tx.sql('DELETE FROM tasks WHERE seq = ?').run(task.seq);
      if (remember)
        tx.sql(
          'INSERT OR REPLACE INTO deletedTasks (id, state, at, contactId, contextId) VALUES (?, ?, ?, ?, ?)',
        ).run(
          task.id,
          task.state,
          clock.now(),
          task.direction === 'incoming' ? task.contactId : null,
          task.contextId,
        );
    },
    setListeners: (all) => void (listeners = all),
  };
}
