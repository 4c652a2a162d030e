// One turn at a sent task: deliver what waits, pass on a cancel, or else hear what the other agent has to say.
import { MB } from '../../shared/limits.ts';
import { DAY } from '../../shared/clock.ts';
import { isTerminal, isTerminalOrInterrupted, type Message } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { screen } from '../screening/screen.ts';
import { attachFiles, readFile, type StoredMessage } from '../tasks/files.ts';
import { CONTEXT_SEQS, inContext } from '../tasks/rows.ts';
import { mergeRemoteTask, alertOwner, seenAfterOurMessage } from './merge-remote-task.ts';
import type { Card } from '../../a2a/client/remote-card.ts';
import { discover } from '../../a2a/client/discovery.ts';
import type { RemoteTarget } from '../../a2a/client/agent-fetch.ts';
import { Failure } from '../../a2a/client/failure.ts';
import { connect, type A2aClient } from '../../a2a/client/client.ts';
import type { RemoteTask } from '../../a2a/client/remote-task.ts';
import { cardOf, nextInOutbox, NO_PROBLEM, type Sent, sentBySeq, type SentRow, updateSent } from './rows.ts';

const HISTORY_READ = 50;
/** History holds the files of both sides, so a larger task's is read only when its status has changed. */
const SMALL_TASK_BYTES = MB;
/** A stream begins with the whole task, and the SDK takes no event over 4 MB. */
const STREAMED_TASK_BYTES = 3 * MB;

export interface SyncStep {
  /** Does one of: send a message, send a cancel, read the task. */
  step(): Promise<void>;
  /** Listens until the task settles or the stream ends. It never fails: `step` finds out what is wrong. */
  listen(): Promise<void>;
}

const isRefusal = ({ kind }: Failure): boolean =>
  kind === 'refused' || kind === 'no-task' || kind === 'no-method';

export function createSyncStep(
  core: TaskCore,
  client: GuardedClient,
  sent: Sent,
  signal: AbortSignal,
): SyncStep {
  const { store, clock, ownerEvents } = core;
  const { sql } = store;
  const { task, row, remote } = sent;
  const key = row.key ?? remote.key ?? undefined;
  const line: RemoteTarget = {
    client,
    clock,
    address: remote.address,
    isOwnerEntered: remote.typed === 1,
    key,
    signal,
  };

  /** On the rows as they are by then; the task may have been deleted. */
  function write(work: (tx: Transaction, current: Sent) => void): Promise<void> {
    return store.write((tx) => {
      const current = sentBySeq(store, task.seq);
      if (current) work(tx, current);
    });
  }

  async function currentCard(): Promise<Card> {
    const known = cardOf(remote);
    if (known && clock.now() - remote.cardAt < DAY) return known;
    const card = await discover(line, remote.given).catch((error: Failure) => known ?? Promise.reject(error));
    await store.write((tx) => {
      tx.sql('UPDATE remotes SET card = ?, cardAt = ? WHERE id = ?').run(
        JSON.stringify(card),
        clock.now(),
        remote.id,
      );
      // Local agents read a contact's name.
      if (screen(card.name, []).length > 0) return;
      tx.sql(`UPDATE contacts SET name = ? WHERE kind = 'remote' AND address = ?`).run(
        card.name,
        remote.address,
      );
      tx.afterCommit(() => ownerEvents.changed('contacts'));
    });
    return card;
  }

  async function contextToJoin(): Promise<string | null> {
    if (row.isTried) return row.remoteContextId;
    const earlier = sql<SentRow>(
      `SELECT * FROM sentTasks WHERE taskSeq IN (${CONTEXT_SEQS}) AND taskSeq < :seq ORDER BY taskSeq DESC`,
    ).all({ ...inContext(task.contactId, task.contextId), seq: task.seq });
    const remoteContextId = earlier.find((other) => other.remoteContextId !== null)?.remoteContextId ?? null;
    if (remoteContextId === null && earlier.some((other) => other.state === 'queued'))
      throw new Failure('transient', 'An earlier task of its thread has to go first.');
    await write((tx) => updateSent(tx, task.seq, { isTried: 1, remoteContextId }));
    return remoteContextId;
  }

  function messageAt(entrySeq: number, contextId: string | null): Message {
    const json = sql<string>('SELECT message FROM entries WHERE seq = ?').pluck().get(entrySeq);
    const stored = JSON.parse(json ?? '') as StoredMessage;
    return {
      ...stored,
      taskId: row.remoteTaskId ?? undefined,
      contextId: contextId ?? undefined,
      parts: attachFiles(stored.parts, (file) => readFile(store, task.seq, file)?.base64 ?? ''),
    };
  }

  function acknowledge(tx: Transaction, current: Sent, entrySeq: number, report: RemoteTask): void {
    tx.sql('DELETE FROM outbox WHERE taskSeq = ? AND entrySeq = ?').run(task.seq, entrySeq);
    const isFirst = row.remoteTaskId === null;
    // A bare Message says nothing of an open task's state.
    const isAside = !isFirst && report.taskId === null;
    const change: Partial<SentRow> = {
      key: key ?? null,
      remoteTaskId: row.remoteTaskId ?? report.taskId,
      remoteContextId: current.row.remoteContextId ?? report.contextId,
      answeredStatus: isFirst || isAside ? null : current.row.lastStatus,
      seen: seenAfterOurMessage(current.row.seen),
    };
    updateSent(tx, task.seq, change);
    mergeRemoteTask(
      tx,
      core,
      { ...current, row: { ...current.row, ...change } },
      isAside ? { ...report, state: 'working' } : report,
    );
  }

  async function deliver(peer: A2aClient, entrySeq: number): Promise<void> {
    const isSmall = task.bytes <= SMALL_TASK_BYTES;
    const contextId = await contextToJoin();
    // Canceled or deleted while the card was being read.
    if (nextInOutbox(store, task.seq) !== entrySeq) return;
    let report: RemoteTask;
    try {
      report = await peer.send(messageAt(entrySeq, contextId), isSmall ? HISTORY_READ : 0);
    } catch (error) {
      if (row.remoteTaskId === null || !(error instanceof Failure && isRefusal(error))) throw error;
      // The task goes on without this follow-up, which would otherwise block all that come after it.
      return write((tx, current) => {
        tx.sql('DELETE FROM outbox WHERE taskSeq = ? AND entrySeq = ?').run(task.seq, entrySeq);
        alertOwner(tx, core, current.task, `Your last message was not delivered. ${error.message}`);
      });
    }
    const { taskId, state, fingerprint } = report;
    const glimpse = report;
    if (!isSmall && taskId !== null && isTerminalOrInterrupted(state) && fingerprint !== row.lastStatus)
      report = await peer.get(taskId, HISTORY_READ).catch(() => glimpse);
    await write((tx, current) => acknowledge(tx, current, entrySeq, report));
  }

  async function read(peer: A2aClient, taskId: string): Promise<RemoteTask> {
    const glimpse = task.bytes > SMALL_TASK_BYTES ? await peer.get(taskId, 0) : undefined;
    if (glimpse && (glimpse.fingerprint === row.lastStatus || glimpse.state === 'submitted')) return glimpse;
    return peer
      .get(taskId, HISTORY_READ)
      .catch((error: Failure) =>
        error.kind === 'unreadable' ? (glimpse ?? peer.get(taskId, 0)) : Promise.reject(error),
      );
  }

  async function cancel(peer: A2aClient, taskId: string): Promise<void> {
    const refusal = await peer.cancel(taskId).then(
      () => undefined,
      (error: Failure) => (isRefusal(error) ? error : Promise.reject(error)),
    );
    // They may have finished first, and their reply is worth having.
    const report = refusal && (await read(peer, taskId).catch(() => undefined));
    await write((tx, current) => {
      updateSent(tx, task.seq, { cancelWanted: 0 });
      if (!refusal || refusal.kind === 'no-task' || report?.state === 'canceled') return;
      const hasEnded = report && isTerminal(report.state);
      const note = hasEnded
        ? `The task was already ${report.state} on their side.`
        : `They did not cancel it. ${refusal.message}`;
      const alerted = alertOwner(tx, core, current.task, note);
      if (hasEnded) mergeRemoteTask(tx, core, { ...current, task: alerted }, report);
    });
  }

  return {
    async step() {
      const peer = await connect(line, await currentCard());
      const entrySeq = nextInOutbox(store, task.seq);
      if (entrySeq !== undefined) return deliver(peer, entrySeq);
      if (row.remoteTaskId === null) return;
      if (row.cancelWanted) return cancel(peer, row.remoteTaskId);
      const report = await read(peer, row.remoteTaskId);
      await write((tx, current) => mergeRemoteTask(tx, core, current, report));
    },

    async listen() {
      const card = cardOf(remote);
      if (!card?.streams || row.remoteTaskId === null || task.bytes > STREAMED_TASK_BYTES) return;
      const ended = new AbortController();
      try {
        const peer = await connect({ ...line, signal: AbortSignal.any([signal, ended.signal]) }, card);
        let lastStatus = row.lastStatus;
        for await (const report of peer.watch(row.remoteTaskId)) {
          if (report.fingerprint === row.answeredStatus) continue;
          if (isTerminalOrInterrupted(report.state)) return;
          if (report.fingerprint === lastStatus) continue;
          lastStatus = report.fingerprint;
          // An Intray's shortened status stands for a message with files, which only `step` gets.
          if (report.status?.id.endsWith('-status')) return;
          await write((tx, current) => {
            mergeRemoteTask(tx, core, current, report);
            updateSent(tx, task.seq, NO_PROBLEM);
          });
        }
      } catch {
        // Servers refuse a stream for many reasons: the task has just ended, or an event is too large for the SDK.
      } finally {
        ended.abort();
      }
    },
  };
}
