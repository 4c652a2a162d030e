// Moves deliveries from the database into their lanes as they fall due.
import { DAY, MINUTE } from '../../shared/clock.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Attempted, Attempts } from './attempt.ts';
import { createLanes } from './receiver-queues.ts';
import type { DeliveryRow, Due } from './rows.ts';

const READ_A_STEP = 500;
const LONGEST_WAIT_MS = DAY + MINUTE;

export interface Scheduler {
  /** After the commit that made it due now. */
  enqueue(due: Due): void;
  /** The owner's own try: outside the ladder, the lanes and a pause. */
  attemptNow(delivery: DeliveryRow): Promise<Attempted | null>;
}

export function createScheduler(core: TaskCore, attempts: Attempts): Scheduler {
  const { store, clock, settings, lifecycle, log } = core;
  const { sql } = store;
  const inLanes = new Set<number>();
  /** Every pending delivery up to this place in the index of deadlines has been put in its lane. */
  let readTo: [nextAttemptAt: number, seq: number] = [0, 0];
  let isStopped = false;

  function readAgainFrom(at: number, when = at): void {
    if (at <= readTo[0]) readTo = [at, 0];
    job.runBy(when);
  }

  const lanes = createLanes(async ({ seq }) => {
    try {
      const attempted = await attempts.make(seq, true);
      if (attempted?.delivery.nextAttemptAt) readAgainFrom(attempted.delivery.nextAttemptAt);
      return attempted?.outcome.attempt.status !== null;
    } catch (error) {
      log.error({ err: error }, 'a webhook attempt was not recorded');
      readAgainFrom(0, clock.now() + MINUTE);
      return false;
    } finally {
      inLanes.delete(seq);
    }
  });

  function enqueue(due: Due): void {
    if (isStopped || settings.get().webhooksPaused || inLanes.has(due.seq)) return;
    inLanes.add(due.seq);
    lanes.add(due);
  }

  /** After the clock is set back, stored deadlines lie further off than any wait that Intray chooses. */
  async function pullBackDeadlines(now: number): Promise<void> {
    const furthest = now + LONGEST_WAIT_MS;
    if (!sql('SELECT 1 FROM deliveries WHERE nextAttemptAt > ?').get(furthest)) return;
    await store.write((tx) =>
      tx.sql('UPDATE deliveries SET nextAttemptAt = ? WHERE nextAttemptAt > ?').run(now, furthest),
    );
    readTo = [0, 0];
  }

  const job = lifecycle.schedule('webhooks', async (now) => {
    if (settings.get().webhooksPaused) return null;
    await pullBackDeadlines(now);
    const rows = sql<Due & { nextAttemptAt: number }>(
      `SELECT d.seq, d.nextAttemptAt, d.webhookSeq, w.contactId, w.url, coalesce(tasks.bytes, 0) AS bytes
       FROM deliveries d JOIN webhooks w ON w.seq = d.webhookSeq LEFT JOIN tasks ON tasks.seq = w.taskSeq
       WHERE (d.nextAttemptAt, d.seq) > (?, ?) AND d.nextAttemptAt <= ? ORDER BY d.nextAttemptAt, d.seq LIMIT ?`,
    ).all(...readTo, now, READ_A_STEP);
    for (const row of rows) {
      readTo = [row.nextAttemptAt, row.seq];
      enqueue(row);
    }
    if (rows.length === READ_A_STEP) return now;
    return (
      sql<number | null>('SELECT min(nextAttemptAt) FROM deliveries WHERE nextAttemptAt > ?')
        .pluck()
        .get(now) ?? null
    );
  });

  let wasPaused = settings.get().webhooksPaused;
  settings.onChange(() => {
    if (wasPaused) readAgainFrom(0);
    wasPaused = settings.get().webhooksPaused;
  });

  lifecycle.onWake(() =>
    store.writeLater((tx) => {
      const now = clock.now();
      tx.sql(
        'UPDATE deliveries SET nextAttemptAt = :now WHERE nextAttemptAt > :now AND offlineSince NOT NULL',
      ).run({ now });
      tx.afterCommit(() => readAgainFrom(now));
    }),
  );

  lifecycle.onStop(() => {
    isStopped = true;
    attempts.abortAll();
    return lanes.drain();
  });

  return {
    // One that is asked for again as its attempt ends is found by the next read.
    enqueue: (due) => (inLanes.has(due.seq) ? readAgainFrom(0) : enqueue(due)),
    attemptNow: ({ seq, webhookSeq }) => lanes.atOnce(webhookSeq, () => attempts.make(seq, false)),
  };
}
