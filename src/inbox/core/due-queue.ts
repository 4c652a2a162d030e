// Runs stored jobs as they fall due. A job is a table row, and is due when its `nextAttemptAt` has passed.
import { DAY, MINUTE } from '../../shared/clock.ts';
import { createKeyedSemaphore, type WithPermits } from '../../shared/keyed-semaphore.ts';
import type { Core } from './core.ts';

const ROWS_PER_READ = 500;
/** No job is ever scheduled further ahead, so a later deadline means that the clock was set back. */
const LONGEST_WAIT_MS = DAY + MINUTE;

export interface JobType {
  /** A row's id is the job's `seq`. Its `nextAttemptAt` is indexed, and null when there is nothing to do. */
  table: string;
  /** Does the job and stores its next `nextAttemptAt`. It never runs twice at once for one row. */
  run(seq: number): Promise<void | 'held back'>;
  /** Brings forward to `:now` the jobs that are worth trying at once after a sleep or a change of network. */
  wakeSql: string;
  /** Resets the other stored times of jobs that are due after `:limit`, once the clock has been set back. */
  clockSetBackSql?: string;
  /** The jobs tell callers of their tasks, so they wait until held mail is in. */
  isGated?: boolean;
  onPause?(): void;
  /** Aborts the running jobs. The queue then waits for them. */
  onStop(): void;
}

export interface DueQueue {
  /** False while paused, stopping or waiting for held mail. A job checks it again after any wait, and if it is false leaves its row due. */
  mayRun(contactId?: string): boolean;
  /** Limits how many jobs call one receiver at once. */
  withPermits: WithPermits;
  /** Starts a job that a commit has just made due, without reading the table. */
  start(seq: number): void;
  /** Reads the table again from the start. Call it after a commit that brought any deadline forward. */
  rescan(): void;
}

export function createDueQueue(
  { store, clock, settings, lifecycle, gate, log }: Core,
  type: JobType,
): DueQueue {
  const { sql } = store;
  const { table } = type;
  const running = new Map<number, Promise<void>>();
  /** Every job up to this position in the index has been started, so a long backlog is read only once. */
  let cursor: [nextAttemptAt: number, seq: number] = [0, 0];
  /** Set when a job throws. On a full disk no result can be stored, and each run would send its request again. */
  let backOffUntil = 0;
  let isStopped = false;

  /** Whatever this depends on must call `pauseOrResume` when it changes. */
  const mayRun = (contactId?: string): boolean =>
    !isStopped && !settings.get().webhooksPaused && (!type.isGated || gate.mayAct(contactId));

  function rescanFrom(at: number): void {
    if (at <= cursor[0]) cursor = [at, 0];
    reader.runBy(at);
  }

  async function run(seq: number): Promise<void> {
    try {
      // A job that the gate holds back is found again when the gate changes.
      if ((await type.run(seq)) === 'held back') return;
      // The reader skips a running job, so it must be told of the job's next deadline.
      const next = sql<number | null>(`SELECT nextAttemptAt FROM ${table} WHERE rowid = ?`).pluck().get(seq);
      if (typeof next === 'number') rescanFrom(next);
    } catch (error) {
      log.error({ err: error, table }, 'a stored job failed');
      backOffUntil = clock.now() + MINUTE;
      rescanFrom(0);
    }
  }

  function start(seq: number): void {
    if (mayRun() && !running.has(seq))
      running.set(
        seq,
        run(seq).finally(() => running.delete(seq)),
      );
  }

  async function correctForClockSetBack(now: number): Promise<void> {
    const limit = now + LONGEST_WAIT_MS;
    if (!sql(`SELECT 1 FROM ${table} WHERE nextAttemptAt > ?`).get(limit)) return;
    await store.write((tx) => {
      if (type.clockSetBackSql) tx.sql(type.clockSetBackSql).run({ limit });
      tx.sql(`UPDATE ${table} SET nextAttemptAt = ? WHERE nextAttemptAt > ?`).run(now, limit);
    });
    cursor = [0, 0];
  }

  const reader = lifecycle.schedule(table, async (now) => {
    if (!mayRun()) return null;
    if (now < backOffUntil) return backOffUntil;
    await correctForClockSetBack(now);
    const due = sql<{ seq: number; nextAttemptAt: number }>(
      `SELECT rowid AS seq, nextAttemptAt FROM ${table}
       WHERE (nextAttemptAt, rowid) > (?, ?) AND nextAttemptAt <= ? ORDER BY nextAttemptAt, rowid LIMIT ?`,
    ).all(...cursor, now, ROWS_PER_READ);
    for (const { seq, nextAttemptAt } of due) {
      cursor = [nextAttemptAt, seq];
      start(seq);
    }
    if (due.length === ROWS_PER_READ) return now;
    const earliest = sql<number | null>(`SELECT min(nextAttemptAt) FROM ${table} WHERE nextAttemptAt > ?`);
    return earliest.pluck().get(now) ?? null;
  });

  let wasPaused = !mayRun();
  function pauseOrResume(): void {
    if (!mayRun()) type.onPause?.();
    else if (wasPaused) rescanFrom(0);
    wasPaused = !mayRun();
  }
  settings.onChange(pauseOrResume);
  if (type.isGated) gate.onChange(() => rescanFrom(0));

  lifecycle.onWake(() =>
    store.writeLater((tx) => {
      const now = clock.now();
      tx.sql(type.wakeSql).run({ now });
      tx.afterCommit(() => rescanFrom(now));
    }),
  );

  lifecycle.onStop(() => {
    isStopped = true;
    type.onStop();
    return Promise.all(running.values());
  });

  return { mayRun, withPermits: createKeyedSemaphore(), start, rescan: () => rescanFrom(0) };
}
