import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { deadlineIn } from '../../a2a/model/deadline.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { failAtDeadline } from '../tasks/deadlines.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import type { TaskListener } from '../tasks/changes.ts';
import type { TaskCore } from '../tasks/task-core.ts';

/** The steady clock or the relay's must agree with the wall clock, so that a jump fails nothing early. */
const IS_DUE = 'at <= :wall AND (steadyAt <= :now OR at <= :relay)';

/** Fails a task at its caller's deadline. Held mail comes first, since it may move the deadline or cancel the task. */
export function startDeadlines(core: TaskCore): TaskListener {
  const { store, clock, steadyClock, gate } = core;
  const { sql } = store;
  // The steady clock is behind by every recent sleep, which must not delay a deadline that came after it.
  const lag = (): number => Math.max(0, clock.now() - steadyClock.now());

  let counted = clock.slept();

  /** The system counts a sleep apart from the wall clock, so that time has surely passed. */
  function countSleep(tx: Transaction): void {
    const slept = Math.round(clock.slept() - counted);
    if (slept < SECOND) return;
    tx.sql('UPDATE deadlines SET steadyAt = steadyAt - ?').run(slept);
    counted += slept;
  }

  const job = gate.scheduleExpiry('deadlines', async (now) => {
    if (!sql('SELECT 1 FROM deadlines').get()) return null;
    // Mail may have been held while this waited, so only what was due at the start is failed.
    const wall = clock.now();
    if (clock.slept() - counted >= SECOND) await store.write(countSleep);
    const link = gate.link();
    const isInDoubt = sql('SELECT 1 FROM deadlines WHERE at <= ? AND steadyAt > ?').get(wall, now);
    const relay = link && isInDoubt ? await link.time().catch(() => 0) : 0;
    const times = { now, wall, relay };
    const due = sql<string>(
      `SELECT id FROM deadlines CROSS JOIN tasks ON seq = taskSeq WHERE ${IS_DUE} LIMIT 500`,
    );
    await forEachInBatches(store, due.pluck().all(times), (tx, before) => {
      if (
        !tx.sql(`DELETE FROM deadlines WHERE taskSeq = :seq AND ${IS_DUE}`).run({ ...times, seq: before.seq })
          .changes
      )
        return false;
      failAtDeadline(tx, core, before);
      return true;
    });
    // One that the wall clock has yet to reach is looked at then, since the relay may agree.
    const next = sql<number | null>('SELECT min(iif(at > :wall, at - :lag, steadyAt)) FROM deadlines')
      .pluck()
      .get({ wall, lag: lag() });
    // Under `intray serve` with no relay, nothing else tells of a wake.
    return next == null ? null : Math.min(next, link ? Infinity : now + MINUTE);
  });

  return {
    inTransaction(tx, { before, task, entry }) {
      if (isTerminal(task.state)) {
        if (before) tx.sql('DELETE FROM deadlines WHERE taskSeq = ?').run(task.seq);
        return;
      }
      const at =
        entry?.side === 'them' && task.direction !== 'outgoing'
          ? deadlineIn(entry.message.metadata)
          : undefined;
      if (at === undefined) return;
      countSleep(tx);
      const steadyAt = at - lag();
      tx.sql('REPLACE INTO deadlines (taskSeq, at, steadyAt) VALUES (?, ?, ?)').run(task.seq, at, steadyAt);
      tx.afterCommit(() => job.runBy(Math.min(steadyAt, steadyClock.now() + MINUTE)));
    },
  };
}
