// Tells the owner that an answer has not come, but only after looking wherever it could be waiting.
import { awaitsAnswer } from '../../contract/awaits-answer.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { ScheduledJob } from '../core/scheduled-job.ts';
import { announceArrival } from '../tasks/announce.ts';
import { forEachInBatches } from '../tasks/bulk.ts';
import { taskBySeq, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';

/** Asks a sent task's remote agent for news. Resolves to whether it answered in time. */
export type FetchAnswer = (taskSeq: number, withinMs: number) => Promise<boolean>;

/** Long enough for a laptop that has just woken to find its network. */
const FETCH_WAIT_MS = MINUTE;
const ASK_AGAIN_MS = 5 * SECOND;

const NOTE = 'You asked to be reminded: there has been no answer.';
const UNCHECKED_NOTE =
  'You asked to be reminded: no answer has come, though Intray could not check with their agent just now.';

export function startFiring(core: TaskCore, fetchAnswer: FetchAnswer): ScheduledJob {
  const { store, clock, gate, changes, lifecycle, log } = core;
  const { sql } = store;
  const fetching = new Set<number>();
  let isStopped = false;

  function fire(tx: Transaction, before: TaskRow, now: number, note: string): boolean {
    const mark = tx.sql('UPDATE reminders SET isDue = 1 WHERE taskSeq = ? AND at <= ? AND NOT isDue');
    if (!awaitsAnswer(before) || mark.run(before.seq, now).changes === 0) return false;
    const task = changes.change(tx, before, {
      entry: { side: 'note', note },
      flags: { unread: 1 },
      filing: before.bucket === 'snoozed' ? 'inbox' : undefined,
    });
    tx.afterCommit(() => announceArrival(core, task));
    return true;
  }

  async function fireAfterHeldMail(tasks: TaskRow[], now: number): Promise<void> {
    const isClear = ({ seq, contactId }: TaskRow): boolean =>
      gate.isCaughtUp(contactId) && taskBySeq(store, seq) !== undefined;
    if (!tasks.some(isClear)) return;
    await gate.collectAgain();
    const ids = tasks.filter(isClear).map(({ id }) => id);
    await forEachInBatches(store, ids, (tx, task) => fire(tx, task, now, NOTE));
  }

  /** It runs beside the job, so that one agent that is out of reach holds up no other reminder. */
  async function fireAfterFetching({ seq }: TaskRow, now: number): Promise<void> {
    fetching.add(seq);
    try {
      const isChecked = await fetchAnswer(seq, FETCH_WAIT_MS);
      if (isStopped) return;
      await store.write((tx) => {
        const task = taskBySeq(store, seq);
        if (task) fire(tx, task, now, isChecked ? NOTE : UNCHECKED_NOTE);
      });
    } catch (error) {
      log.error({ err: error }, 'a reminder failed');
    } finally {
      fetching.delete(seq);
    }
  }

  const job = lifecycle.schedule('reminders', async (now) => {
    const due = sql<TaskRow>(
      'SELECT tasks.* FROM reminders CROSS JOIN tasks ON seq = taskSeq WHERE isDue = 0 AND at <= ?',
    );
    const { outgoing = [], incoming = [] } = Object.groupBy(due.all(now), (task) => task.direction);
    for (const task of outgoing) if (!fetching.has(task.seq)) void fireAfterFetching(task, now);
    await fireAfterHeldMail(incoming, now);
    const next = sql<number | null>('SELECT min(at) FROM reminders WHERE isDue = 0 AND at > ?')
      .pluck()
      .get(now);
    if (due.get(now)) return Math.min(next ?? Infinity, clock.now() + ASK_AGAIN_MS);
    // Under `intray serve`, nothing else may tell of a wake.
    return next == null ? null : Math.min(next, now + MINUTE);
  });
  gate.onChange(() => job.runBy(0));
  lifecycle.onStop(() => (isStopped = true));
  return job;
}
