// One exchange with the remote agent about an outgoing task: send the next message, send a cancel, or fetch the task.
import { MB } from '../../shared/limits.ts';
import { DAY } from '../../shared/clock.ts';
import { isTerminal, isTerminalOrInterrupted, type Message } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { screen } from '../screening/screen.ts';
import { messageAt } from '../tasks/entries.ts';
import { receivedFiles } from '../../a2a/client/received-files.ts';
import { followStream } from './follow-stream.ts';
import { prepareParts } from './reply-parts.ts';
import { CONTEXT_SEQS, inContext } from '../tasks/rows.ts';
import { mayLackEarlier, mergeRemoteTask } from './merge-remote-task.ts';
import { seenAfterOurMessage } from './seen-parts.ts';
import { alertOwner, noteOnce } from './thread-notes.ts';
import type { Card } from '../../a2a/client/remote-card.ts';
import { discover } from '../../a2a/client/discovery.ts';
import type { RemoteTarget } from '../../a2a/client/agent-fetch.ts';
import { Failure } from '../../a2a/client/failure.ts';
import { connect, type A2aClient, WHOLE_HISTORY } from '../../a2a/client/client.ts';
import type { GivenRemoteMessage, RemoteTask } from '../../a2a/client/remote-task.ts';
import {
  cardOf,
  dropFromOutbox,
  mayHaveRun,
  nextInOutbox,
  NO_PROBLEM,
  type Sent,
  sentBySeq,
  type SentRow,
  setMayHaveRun,
  updateSent,
} from './rows.ts';

const HISTORY_LENGTH = 50;
/** History includes both sides' files, so above this size it is fetched only when the status has changed. */
const SMALL_TASK_BYTES = MB;
/** A stream begins with the whole task, files and all. */
const STREAMED_TASK_BYTES = 3 * MB;

const TOO_LARGE_NOTE =
  'Their earlier messages are too large to fetch or cannot be read, so some may be missing here.';

export interface SyncStep {
  /** Does one of: send a message, send a cancel, read the task. `streamed` is what `listen` has just returned. */
  step(streamed?: GivenRemoteMessage[]): Promise<void>;
  /** Streams updates until the task is terminal or interrupted. It ignores errors, which `step` then reports. */
  listen(): Promise<GivenRemoteMessage[]>;
}

const isRejection = ({ kind }: Failure): boolean =>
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
  const key = (row.key ?? remote.key) || undefined;
  const files = receivedFiles(core.files);
  const target: RemoteTarget = {
    client,
    clock,
    files,
    address: remote.address,
    isOwnerEntered: remote.isOwnerEntered === 1,
    key,
    signal,
  };

  /** Runs `work` on freshly read rows, or not at all if the task has been deleted. */
  function write(work: (tx: Transaction, current: Sent) => void): Promise<void> {
    return store.write((tx) => {
      const current = sentBySeq(store, task.seq);
      if (current) work(tx, current);
    });
  }

  async function currentCard(): Promise<Card> {
    const stored = cardOf(remote);
    const known = stored?.isIntray === undefined ? undefined : stored;
    if (known && clock.now() - remote.cardAt < DAY) return known;
    const card = await discover(target, remote.given).catch(
      (error: Failure) => known ?? Promise.reject(error),
    );
    await store.write((tx) => {
      tx.sql('UPDATE remotes SET card = ?, cardAt = ? WHERE id = ?').run(
        JSON.stringify(card),
        clock.now(),
        remote.id,
      );
      // Local agents see a contact's name, so a name that screening flags is not stored.
      if (screen(card.name, []).length > 0) return;
      tx.sql(`UPDATE contacts SET name = ? WHERE kind = 'remote' AND address = ? AND joinedTo IS NULL`).run(
        card.name,
        remote.address,
      );
      tx.afterCommit(() => ownerEvents.changed('contacts'));
    });
    return card;
  }

  /** The remote context id to send. It is fixed at the first try, so that every retry is the same message. */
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

  /** Sends the message, unless that could make the agent do its work twice. */
  async function sendOnce(
    agent: A2aClient,
    card: Card,
    entrySeq: number,
    message: Message,
    historyLength: number,
  ): Promise<RemoteTask> {
    // An Intray cannot tell that two anonymous new tasks are from one caller.
    const ignoresRepeats = card.isIntray && (key !== undefined || row.remoteTaskId !== null);
    const wasUnconfirmed = mayHaveRun(store, task.seq);
    if (wasUnconfirmed && !ignoresRepeats)
      throw new Failure('unconfirmed', row.problem ?? 'Intray has no record of their answer.');
    const mark = (value: boolean): Promise<void> =>
      store.write((tx) => setMayHaveRun(tx, task.seq, entrySeq, value));
    let marking: Promise<void> | undefined;
    try {
      // The mark is on disk before the last byte leaves, so it outlasts a crash.
      return await agent.send(message, historyLength, () => (marking ??= mark(true)));
    } catch (error) {
      if (!marking || !(error instanceof Failure)) throw error;
      if (error.isTurnedAway) await mark(wasUnconfirmed);
      throw error.isTurnedAway || ignoresRepeats ? error : new Failure('unconfirmed', error.message);
    }
  }

  function acknowledge(tx: Transaction, current: Sent, entrySeq: number, remoteTask: RemoteTask): void {
    dropFromOutbox(tx, task.seq, entrySeq);
    const isFirst = row.remoteTaskId === null;
    // A bare Message says nothing of an open task's state.
    const isBareMessage = !isFirst && remoteTask.taskId === null;
    const change: Partial<SentRow> = {
      key: key ?? '',
      remoteTaskId: row.remoteTaskId ?? remoteTask.taskId,
      remoteContextId: current.row.remoteContextId ?? remoteTask.contextId,
      answeredStatus: isFirst || isBareMessage ? null : current.row.lastStatus,
      seen: seenAfterOurMessage(current.row.seen),
    };
    updateSent(tx, task.seq, change);
    mergeRemoteTask(
      tx,
      core,
      { ...current, row: { ...current.row, ...change } },
      isBareMessage ? { ...remoteTask, state: 'working' } : remoteTask,
    );
  }

  async function deliver(agent: A2aClient, card: Card, entrySeq: number): Promise<void> {
    const isSmall = task.bytes <= SMALL_TASK_BYTES;
    const contextId = await contextToJoin();
    // The task may have been canceled or deleted while the card was being read.
    if (nextInOutbox(store, task.seq) !== entrySeq) return;
    const message = {
      ...messageAt(store, entrySeq),
      taskId: row.remoteTaskId ?? undefined,
      contextId: contextId ?? undefined,
    };
    let remoteTask: RemoteTask;
    try {
      remoteTask = await sendOnce(agent, card, entrySeq, message, isSmall ? HISTORY_LENGTH : 0);
    } catch (error) {
      if (row.remoteTaskId === null || !(error instanceof Failure && isRejection(error))) throw error;
      // The task goes on without this follow-up, which would otherwise block all that come after it.
      return write((tx, current) => {
        const outcome = mayHaveRun(store, task.seq) ? 'may not have been' : 'was not';
        dropFromOutbox(tx, task.seq, entrySeq);
        alertOwner(tx, core, current.task, `Your last message ${outcome} delivered. ${error.message}`);
      });
    }
    const { taskId, state, fingerprint } = remoteTask;
    const statusOnly = remoteTask;
    const lacksHistory = isSmall
      ? isCutShort(remoteTask)
      : isTerminalOrInterrupted(state) && fingerprint !== row.lastStatus;
    // The message was delivered, whatever happens to this call. A later step fetches what is missing.
    if (taskId !== null && lacksHistory)
      remoteTask = await withHistory(agent, taskId).catch(() => ({ ...statusOnly, isPartial: true }));
    await write((tx, current) => acknowledge(tx, current, entrySeq, remoteTask));
  }

  async function read(agent: A2aClient, taskId: string): Promise<RemoteTask> {
    const statusOnly =
      task.bytes > SMALL_TASK_BYTES && !row.isPartial ? await agent.get(taskId, 0) : undefined;
    if (statusOnly && (statusOnly.fingerprint === row.lastStatus || statusOnly.state === 'submitted'))
      return statusOnly;
    return withHistory(agent, taskId, statusOnly);
  }

  function isCutShort(remoteTask: RemoteTask): boolean {
    return remoteTask.history.length >= HISTORY_LENGTH && mayLackEarlier(sent, remoteTask);
  }

  /** Fetches the task with every message that the thread lacks. If that cannot be read, the thread says so. */
  async function withHistory(agent: A2aClient, taskId: string, statusOnly?: RemoteTask): Promise<RemoteTask> {
    let best = statusOnly;
    try {
      best = await agent.get(taskId, HISTORY_LENGTH);
      const hasGap = isCutShort(best) || (row.isPartial === 1 && best.history.length >= HISTORY_LENGTH);
      return hasGap ? await agent.get(taskId, WHOLE_HISTORY) : best;
    } catch (error) {
      if (!(error instanceof Failure && error.kind === 'unreadable')) throw error;
      best ??= await agent.get(taskId, 0);
      await write((tx, current) => noteOnce(tx, core, current.task, TOO_LARGE_NOTE));
      return best;
    }
  }

  async function cancel(agent: A2aClient, taskId: string): Promise<void> {
    const rejection = await agent.cancel(taskId).then(
      () => undefined,
      (error: Failure) => (isRejection(error) ? error : Promise.reject(error)),
    );
    // They may have finished first, and their reply is worth having.
    const remoteTask = rejection && (await read(agent, taskId).catch(() => undefined));
    await write((tx, current) => {
      updateSent(tx, task.seq, { cancelWanted: 0 });
      if (!rejection || rejection.kind === 'no-task' || remoteTask?.state === 'canceled') return;
      const hasEnded = remoteTask && isTerminal(remoteTask.state);
      const note = hasEnded
        ? `The task was already ${remoteTask.state} on their side.`
        : `They did not cancel it. ${rejection.message}`;
      const alerted = alertOwner(tx, core, current.task, note);
      if (hasEnded) mergeRemoteTask(tx, core, { ...current, task: alerted }, remoteTask);
    });
  }

  /** The client, with each task that it returns made ready to merge. */
  function connectTo(card: Card): A2aClient {
    const agent = connect(target, card);
    return {
      ...agent,
      send: async (...call) => prepareParts(await agent.send(...call), files),
      get: async (...call) => prepareParts(await agent.get(...call), files),
    };
  }

  async function step(streamed: GivenRemoteMessage[]): Promise<void> {
    const card = await currentCard();
    const agent = connectTo(card);
    const entrySeq = nextInOutbox(store, task.seq);
    if (entrySeq !== undefined) return deliver(agent, card, entrySeq);
    if (row.remoteTaskId === null) return;
    if (row.cancelWanted) return cancel(agent, row.remoteTaskId);
    const remoteTask = await read(agent, row.remoteTaskId);
    // Some servers keep no history of their status messages, so the stream alone had them.
    const isKept = remoteTask.history.some(({ isOurs, id }) => !isOurs && id !== remoteTask.status?.id);
    const history = isKept || streamed.length === 0 ? remoteTask.history : streamed;
    await write((tx, current) => mergeRemoteTask(tx, core, current, { ...remoteTask, history }));
  }

  function mergeProgress(remoteTask: RemoteTask): void {
    store.writeLater((tx) => {
      const current = sentBySeq(store, task.seq);
      if (!current) return;
      mergeRemoteTask(tx, core, current, remoteTask);
      updateSent(tx, task.seq, NO_PROBLEM);
    });
  }

  return {
    step: (streamed = []) => step(streamed).finally(files.discard),

    async listen() {
      const card = cardOf(remote);
      // The Python SDK's 0.3 server stores each chunk twice while anyone is resubscribed, and no card names its server.
      if (!card?.streams || card.endpoint.dialect === '0.3') return [];
      if (row.remoteTaskId === null || task.bytes > STREAMED_TASK_BYTES) return [];
      const events = connect(target, card).watch(row.remoteTaskId);
      return followStream(events, row, clock, mergeProgress).finally(files.discard);
    },
  };
}
