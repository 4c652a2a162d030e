// Gives each sent task its turn when that falls due, one turn at a time for each.
import { DAY, MINUTE, SECOND } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { createKeyedSemaphore, type Limit } from '../../shared/keyed-semaphore.ts';
import { Failure } from '../../a2a/client/failure.ts';
import { adoptKey, afterFailure, afterSuccess } from './poll-schedule.ts';
import { type Sent, sentBySeq, updateSent } from './rows.ts';
import { createSyncStep } from './sync-step.ts';
import type { TaskListener } from '../tasks/changes.ts';

/** Polls get only part of an agent's share, so that a message never waits behind them. */
const CALLS_AT_ONCE = { polls: 4, remote: 8, all: 256 };
/** Tasks past these are polled. */
const STREAMS_AT_ONCE = { remote: 16, all: 128 };
/** A stream that lasted this long is worth opening again at once. */
const SOUND_STREAM_MS = 30 * SECOND;

interface Running {
  remoteId: string;
  stop: AbortController;
  /** Ends its stream, if it has one, and lets the turn go on. */
  stopListening?: AbortController;
  /** The owner acted on the task during this turn. */
  isWantedAgain: boolean;
  done?: Promise<void>;
}

export interface Outbox {
  taskListener: TaskListener;
  /** From inside `store.write`: the task's record has changed, and it may be due. */
  poke(tx: Transaction, taskSeq: number): void;
  /** Whether the task's record changes before the time is up, the signal fires or Intray stops. */
  changes(taskSeq: number, withinMs: number, signal: AbortSignal | undefined): Promise<boolean>;
}

export function createOutbox(core: TaskCore, client: GuardedClient): Outbox {
  const { store, clock, settings, lifecycle, ownerEvents, log } = core;
  const { sql } = store;
  const takeTurn = createKeyedSemaphore();
  const running = new Map<number, Running>();
  const listening = new Set<Running>();
  /** Each is given a task whose record changed, or null to give up. */
  const listeners = new Set<(taskSeq: number | null) => void>();
  let isStopped = false;
  /** With a full disk nothing can be recorded, and each turn would send its message again. */
  let restingUntil = 0;

  const isHeld = (): boolean => isStopped || settings.get().webhooksPaused;

  function tell(seq: number, taskId: string | undefined): void {
    ownerEvents.changed('tasks', taskId);
    for (const listener of listeners) listener(seq);
  }

  function hasRoomToListen({ remoteId }: Running): boolean {
    const toRemote = [...listening].filter((other) => other.remoteId === remoteId);
    return listening.size < STREAMS_AT_ONCE.all && toRemote.length < STREAMS_AT_ONCE.remote;
  }

  async function listen(sent: Sent, run: Running): Promise<boolean> {
    if (sent.row.state !== 'following' || sent.row.failures > 0 || !hasRoomToListen(run)) return false;
    const startedAt = clock.now();
    run.stopListening = new AbortController();
    listening.add(run);
    await createSyncStep(
      core,
      client,
      sent,
      AbortSignal.any([run.stop.signal, run.stopListening.signal]),
    ).listen();
    listening.delete(run);
    return clock.now() - startedAt > SOUND_STREAM_MS;
  }

  async function step(seq: number, run: Running): Promise<Failure | undefined> {
    const sent = isHeld() ? undefined : sentBySeq(store, seq);
    run.isWantedAgain = !sent;
    if (!sent || sent.row.nextAttemptAt === null) return undefined;
    try {
      await createSyncStep(core, client, sent, run.stop.signal).step();
      return undefined;
    } catch (error) {
      if (error instanceof Failure) return error;
      throw error;
    }
  }

  /** Those that were waiting for this agent's card, or for this task of their thread, need wait no longer. */
  function releaseUntried(tx: Transaction, { remote }: Sent): void {
    const { changes: released } = tx
      .sql(
        `UPDATE sentTasks SET nextAttemptAt = max(notBefore, ?)
       WHERE remoteId = ? AND state = 'queued' AND failures > 0 AND NOT isTried`,
      )
      .run(clock.now(), remote.id);
    if (released > 0) tx.afterCommit(() => job.runBy(0));
  }

  /** Returns when the next turn is due. */
  async function runTurn(first: Sent, run: Running): Promise<number | null> {
    const { seq, id } = first.task;
    const hadSoundStream = await listen(first, run);
    const shares: Limit[] = [
      [run.remoteId, CALLS_AT_ONCE.remote],
      ['all', CALLS_AT_ONCE.all],
    ];
    const isPoll = first.row.state !== 'queued' && !run.isWantedAgain;
    if (isPoll) shares.unshift([`polls ${run.remoteId}`, CALLS_AT_ONCE.polls]);
    const failure = await takeTurn(shares, () => step(seq, run));
    // What was cut short is still due, and starts afresh.
    if (isHeld() || run.stop.signal.aborted) return clock.now();
    return store.write((tx) => {
      const sent = sentBySeq(store, seq);
      if (!sent) return null;
      const { key, isKeyNew } = sent.row;
      if (!failure && !run.isWantedAgain && isKeyNew && key !== null) {
        adoptKey(tx, core, sent, key);
        tx.afterCommit(() => job.runBy(0));
      }
      if (!failure && sent.row.state === 'queued') releaseUntried(tx, sent);
      const next = failure ? afterFailure(tx, core, sent, failure) : afterSuccess(core, sent);
      const isTimeToListen =
        next.state === 'following' && (hadSoundStream || sent.row.state === 'queued') && hasRoomToListen(run);
      if (run.isWantedAgain || isTimeToListen)
        next.nextAttemptAt = Math.max(clock.now(), next.notBefore ?? 0);
      if (run.isWantedAgain && next.state === 'stuck') next.state = sent.row.state;
      updateSent(tx, seq, next);
      const isNews = failure !== undefined || next.state !== sent.row.state || sent.row.problem !== null;
      if (isNews) tx.afterCommit(() => tell(seq, id));
      return next.nextAttemptAt ?? null;
    });
  }

  function start(seq: number): void {
    const sent = running.has(seq) ? undefined : sentBySeq(store, seq);
    if (!sent) return;
    const run: Running = { remoteId: sent.remote.id, stop: new AbortController(), isWantedAgain: false };
    running.set(seq, run);
    run.done = runTurn(sent, run)
      .catch((error: unknown) => {
        log.error({ err: error }, 'a sent task could not be advanced');
        restingUntil = clock.now() + MINUTE;
        return restingUntil;
      })
      .then((dueAt) => {
        running.delete(seq);
        job.runBy(run.isWantedAgain ? 0 : (dueAt ?? Infinity));
      });
  }

  const job = lifecycle.schedule('outbox', async (now) => {
    if (isHeld()) return null;
    if (now < restingUntil) return restingUntil;
    // After the clock is set back, stored deadlines lie further off than any wait that Intray chooses.
    const furthest = now + DAY + MINUTE;
    if (sql('SELECT 1 FROM sentTasks WHERE nextAttemptAt > ?').get(furthest))
      await store.write((tx) =>
        tx
          .sql('UPDATE sentTasks SET nextAttemptAt = ?, notBefore = 0 WHERE nextAttemptAt > ?')
          .run(now, furthest),
      );
    const due = sql<number>(
      'SELECT taskSeq FROM sentTasks WHERE nextAttemptAt <= ? ORDER BY nextAttemptAt, taskSeq',
    );
    for (const seq of due.pluck().all(now)) start(seq);
    return (
      sql<number | null>('SELECT min(nextAttemptAt) FROM sentTasks WHERE nextAttemptAt > ?')
        .pluck()
        .get(now) ?? null
    );
  });

  function stopListening(): void {
    for (const run of listening) run.stopListening?.abort();
  }

  settings.onChange(() => (isHeld() ? stopListening() : job.runBy(0)));

  // Streams do not outlive a sleep, and much may have happened during it.
  lifecycle.onWake(() => {
    stopListening();
    store.writeLater((tx) => {
      tx.sql('UPDATE sentTasks SET nextAttemptAt = max(notBefore, :now) WHERE nextAttemptAt > :now').run({
        now: clock.now(),
      });
      tx.afterCommit(() => job.runBy(0));
    });
  });

  lifecycle.onStop(async () => {
    isStopped = true;
    for (const listener of listeners) listener(null);
    for (const run of running.values()) run.stop.abort();
    await Promise.all([...running.values()].map(async ({ done }) => done));
  });

  return {
    taskListener: {
      beforeRemoval(tx, { seq, direction, id }) {
        if (direction === 'incoming') return;
        tx.afterCommit(() => {
          running.get(seq)?.stop.abort();
          tell(seq, id);
        });
      },
    },
    poke(tx, seq) {
      const run = running.get(seq);
      if (run) run.isWantedAgain = true;
      const taskId = sentBySeq(store, seq)?.task.id;
      tx.afterCommit(() => {
        run?.stopListening?.abort();
        job.runBy(0);
        tell(seq, taskId);
      });
    },
    changes: (taskSeq, withinMs, signal) =>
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
