import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { deadlineIn, MISSED_DEADLINE } from '../../a2a/model/deadline.ts';
import { endTask } from '../tasks/answers.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import type { TaskListener } from '../tasks/changes.ts';
import type { TaskCore } from '../tasks/task-core.ts';

/** Both clocks must agree, so that a jump of either fails nothing early. */
const IS_DUE = 'steadyAt <= :now AND at <= :wall';

/** Fails a task at its caller's deadline. Held mail comes first, since it may move the deadline or cancel the task. */
export function startDeadlines({
  store,
  clock,
  steadyClock,
  gate,
  changes,
  pending,
}: TaskCore): TaskListener {
  const { sql } = store;
  // The steady clock is behind by every recent sleep, which must not delay a deadline that came after it.
  const lag = (): number => Math.max(0, clock.now() - steadyClock.now());

  const job = gate.scheduleExpiry('deadlines', async (now) => {
    const times = { now, wall: clock.now() };
    const due = sql<string>(
      `SELECT id FROM deadlines CROSS JOIN tasks ON seq = taskSeq WHERE ${IS_DUE} LIMIT 500`,
    );
    await forEachInBatches(store, due.pluck().all(times), (tx, before) => {
      if (
        !tx.sql(`DELETE FROM deadlines WHERE taskSeq = :seq AND ${IS_DUE}`).run({ ...times, seq: before.seq })
          .changes
      )
        return false;
      // An answer in its undo window was given in time.
      const task = pending.sendNow(tx, before);
      if (!isTerminal(task.state))
        endTask(
          tx,
          changes,
          task,
          'failed',
          MISSED_DEADLINE,
          'The deadline passed with no decision in time.',
        );
      return true;
    });
    return sql<number | null>('SELECT min(max(steadyAt, at - ?)) FROM deadlines').pluck().get(lag()) ?? null;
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
      const steadyAt = at - lag();
      tx.sql('REPLACE INTO deadlines (taskSeq, at, steadyAt) VALUES (?, ?, ?)').run(task.seq, at, steadyAt);
      tx.afterCommit(() => job.runBy(steadyAt));
    },
  };
}
