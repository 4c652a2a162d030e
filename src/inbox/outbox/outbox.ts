// Runs sent tasks on the due queue. One run may listen to a stream, then does a sync step and schedules the next run.
import { SECOND } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import type { Limit } from '../../shared/keyed-semaphore.ts';
import { createDueQueue } from '../core/due-queue.ts';
import { heldByIntroduction, Waiting } from './awaiting-introduction.ts';
import { Failure } from '../../a2a/client/failure.ts';
import type { GivenRemoteMessage } from '../../a2a/client/remote-task.ts';
import { adoptKey, afterFailure, afterSuccess } from './poll-schedule.ts';
import { mayHaveRun, type Sent, sentBySeq, updateSent } from './rows.ts';
import { createSyncStep } from './sync-step.ts';
import type { TaskListener } from '../tasks/changes.ts';

/** Polls may use only some of the calls to one remote agent, so that a message never waits behind them. */
const CALLS_AT_ONCE = { polls: 4, remote: 8, all: 256 };
/** Tasks beyond these limits are polled instead. */
const STREAMS_AT_ONCE = { remote: 16, all: 128 };
/** A stream that lasted this long is worth opening again at once. */
const HEALTHY_STREAM_MS = 30 * SECOND;

interface Run {
  remoteId: string;
  stop: AbortController;
  /** Closes the stream, if there is one, so that the run goes on to its sync step. */
  stopListening?: AbortController;
  streamed?: GivenRemoteMessage[];
  /** The owner acted on the task during this run, so another must follow at once. */
  mustRunAgain: boolean;
}

export interface Outbox {
  taskListener: TaskListener;
  /** Call this after changing a task's `sentTasks` row. It starts the task if it is due, and tells whoever waits on it. */
  rowChanged(tx: Transaction, taskSeq: number): void;
  /** Ends the task's stream, poll or upload, which then stores nothing. */
  interrupt(tx: Transaction, taskSeq: number): void;
  /** Polls a task that is being followed, out of its turn. Resolves to whether its agent answered in time. */
  fetchNow(taskSeq: number, withinMs: number): Promise<boolean>;
  /** Resolves to whether the task's row changes before the time is up, the signal fires or Intray stops. */
  waitForChange(taskSeq: number, withinMs: number, signal: AbortSignal | undefined): Promise<boolean>;
}

export function createOutbox(core: TaskCore, client: GuardedClient): Outbox {
  const { store, clock, lifecycle, ownerEvents } = core;
  const running = new Map<number, Run>();
  const listening = new Set<Run>();
  /** Each is called with a task whose row changed, or with null to stop waiting. */
  const listeners = new Set<(taskSeq: number | null) => void>();
  /** Who waits for each task's next successful sync step. */
  const awaitingStep = new Map<number, (hasSucceeded: boolean) => void>();

  function announceChange(seq: number, taskId: string | undefined): void {
    ownerEvents.changed('tasks', taskId);
    for (const listener of listeners) listener(seq);
  }

  function hasRoomToListen({ remoteId }: Run): boolean {
    const toRemote = [...listening].filter((other) => other.remoteId === remoteId);
    return listening.size < STREAMS_AT_ONCE.all && toRemote.length < STREAMS_AT_ONCE.remote;
  }

  async function listen(sent: Sent, run: Run): Promise<boolean> {
    if (sent.row.state !== 'following' || sent.row.failures > 0 || !hasRoomToListen(run)) return false;
    if (awaitingStep.has(sent.task.seq)) return false;
    const startedAt = clock.now();
    run.stopListening = new AbortController();
    listening.add(run);
    const signal = AbortSignal.any([run.stop.signal, run.stopListening.signal]);
    run.streamed = await createSyncStep(core, client, sent, signal).listen();
    listening.delete(run);
    return clock.now() - startedAt > HEALTHY_STREAM_MS;
  }

  async function step(seq: number, run: Run): Promise<Failure | undefined> {
    const sent = queue.mayRun() ? sentBySeq(store, seq) : undefined;
    run.mustRunAgain = !sent;
    if (!sent || sent.row.nextAttemptAt === null) return undefined;
    const waiter = awaitingStep.get(seq);
    const held = heldByIntroduction(store, sent);
    if (held) return held;
    try {
      await createSyncStep(core, client, sent, run.stop.signal).step(run.streamed);
      waiter?.(true);
      return undefined;
    } catch (error) {
      if (error instanceof Failure) return error;
      throw error;
    }
  }

  /** Makes due the unsent tasks that may have been waiting for this agent's card, or for this task to go first. */
  function releaseUntried(tx: Transaction, { remote }: Sent): void {
    const { changes: released } = tx
      .sql(
        `UPDATE sentTasks SET nextAttemptAt = max(notBefore, ?)
       WHERE remoteId = ? AND state = 'queued' AND failures > 0 AND NOT isTried`,
      )
      .run(clock.now(), remote.id);
    if (released > 0) tx.afterCommit(queue.rescan);
  }

  async function sync(first: Sent, run: Run): Promise<void> {
    const { seq, id } = first.task;
    const hadHealthyStream = await listen(first, run);
    const limits: Limit[] = [
      [run.remoteId, CALLS_AT_ONCE.remote],
      ['all', CALLS_AT_ONCE.all],
    ];
    const isPoll = first.row.state !== 'queued' && !run.mustRunAgain;
    if (isPoll) limits.unshift([`polls ${run.remoteId}`, CALLS_AT_ONCE.polls]);
    const failure = await queue.withPermits(limits, () => step(seq, run));
    // An interrupted run stores nothing, so the task is still due.
    if (!queue.mayRun() || run.stop.signal.aborted) return;
    await store.write((tx) => {
      const sent = sentBySeq(store, seq);
      if (!sent) return;
      const { key, isKeyNew } = sent.row;
      if (!failure && !run.mustRunAgain && isKeyNew && key) {
        adoptKey(tx, core, sent.remote, key);
        updateSent(tx, seq, { isKeyNew: 0 });
        tx.afterCommit(queue.rescan);
      }
      if (!failure && sent.row.state === 'queued') releaseUntried(tx, sent);
      // The introduction makes the task due again.
      if (failure instanceof Waiting && heldByIntroduction(store, sent) instanceof Waiting) {
        updateSent(tx, seq, { problem: failure.message, nextAttemptAt: null });
        return tx.afterCommit(() => announceChange(seq, id));
      }
      const next = failure ? afterFailure(tx, core, sent, failure) : afterSuccess(core, sent);
      const isTimeToListen =
        next.state === 'following' &&
        (hadHealthyStream || sent.row.state === 'queued') &&
        hasRoomToListen(run);
      // Only the owner's own choice takes up a message that may have run.
      if (failure?.kind === 'unconfirmed' && next.state === 'stuck' && mayHaveRun(store, seq))
        run.mustRunAgain = false;
      if (run.mustRunAgain || isTimeToListen) next.nextAttemptAt = Math.max(clock.now(), next.notBefore ?? 0);
      if (run.mustRunAgain && next.state === 'stuck') next.state = sent.row.state;
      updateSent(tx, seq, next);
      const hasChanged = failure !== undefined || next.state !== sent.row.state || sent.row.problem !== null;
      if (hasChanged) tx.afterCommit(() => announceChange(seq, id));
    });
  }

  const queue = createDueQueue(core, {
    table: 'sentTasks',
    async run(seq) {
      const sent = sentBySeq(store, seq);
      if (!sent) return;
      const run: Run = { remoteId: sent.remote.id, stop: new AbortController(), mustRunAgain: false };
      running.set(seq, run);
      await sync(sent, run).finally(() => running.delete(seq));
    },
    // Any task may have changed during a sleep.
    wakeSql: 'UPDATE sentTasks SET nextAttemptAt = max(notBefore, :now) WHERE nextAttemptAt > :now',
    clockSetBackSql: 'UPDATE sentTasks SET notBefore = 0 WHERE nextAttemptAt > :limit',
    onPause: stopListening,
    onStop() {
      for (const listener of listeners) listener(null);
      for (const waiter of awaitingStep.values()) waiter(false);
      for (const run of running.values()) run.stop.abort();
    },
  });

  function stopListening(): void {
    for (const run of listening) run.stopListening?.abort();
  }
  // A stream does not survive a sleep.
  lifecycle.onWake(stopListening);

  function rowChanged(tx: Transaction, seq: number): void {
    const run = running.get(seq);
    if (run) run.mustRunAgain = true;
    const taskId = sentBySeq(store, seq)?.task.id;
    tx.afterCommit(() => {
      run?.stopListening?.abort();
      queue.rescan();
      announceChange(seq, taskId);
    });
  }

  async function fetchNow(seq: number, withinMs: number): Promise<boolean> {
    const row = sentBySeq(store, seq)?.row;
    if (row?.state !== 'following') return row?.state !== 'stuck';
    const { promise, resolve } = Promise.withResolvers<boolean>();
    awaitingStep.set(seq, resolve);
    const cancelTimer = clock.after(withinMs, () => resolve(false));
    store.writeLater((tx) => {
      tx.sql(
        `UPDATE sentTasks SET nextAttemptAt = max(notBefore, ?) WHERE taskSeq = ? AND state = 'following'`,
      ).run(clock.now(), seq);
      rowChanged(tx, seq);
    });
    return promise.finally(() => {
      cancelTimer();
      awaitingStep.delete(seq);
    });
  }

  return {
    taskListener: {
      beforeRemoval(tx, { seq, direction, id }) {
        if (direction !== 'outgoing') return;
        tx.afterCommit(() => {
          running.get(seq)?.stop.abort();
          announceChange(seq, id);
        });
      },
    },
    rowChanged,
    fetchNow,
    interrupt(tx, seq) {
      const taskId = sentBySeq(store, seq)?.task.id;
      tx.afterCommit(() => {
        running.get(seq)?.stop.abort();
        announceChange(seq, taskId);
      });
    },
    waitForChange: (taskSeq, withinMs, signal) =>
      new Promise((resolve) => {
        const listener = (seq: number | null): void => {
          if (seq !== null && seq !== taskSeq) return;
          listeners.delete(listener);
          cancelTimer();
          resolve(seq !== null);
        };
        const cancelTimer = clock.after(withinMs, () => listener(null));
        signal?.addEventListener('abort', () => listener(null), { once: true });
        listeners.add(listener);
      }),
  };
}
