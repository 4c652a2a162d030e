// The notes that the outbox adds to a sent task's thread.
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { screen } from '../screening/screen.ts';
import { announceArrival } from '../tasks/announce.ts';
import { hasNote } from '../tasks/entries.ts';
import type { TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';

const OUT_OF_OFFICE_LEAD = 'Their inbox gave an automatic reply.';
const OUT_OF_OFFICE_NOTES = 5;

/** Adds a note to the thread and notifies the owner. The note may quote the remote agent, so it is screened. */
export function alertOwner(tx: Transaction, core: TaskCore, task: TaskRow, note: string): TaskRow {
  const flags = { unread: 1, flagged: screen(note, []).length > 0 ? 1 : task.flagged } as const;
  tx.afterCommit(() => announceArrival(core, task));
  return core.changes.change(tx, task, { entry: { side: 'note', note }, flags });
}

/** Adds a note to the thread, unless it is there already. */
export function noteOnce(tx: Transaction, core: TaskCore, task: TaskRow, note: string): TaskRow {
  return hasNote(tx, task.seq, note)
    ? task
    : core.changes.change(tx, task, { entry: { side: 'note', note } });
}

/** The text is the remote agent's, so it is screened, and there is a limit to its length and to how often it changes. */
export function noteOutOfOffice(
  tx: Transaction,
  core: TaskCore,
  task: TaskRow,
  text: string | undefined,
): TaskRow {
  if (text === undefined) return task;
  const quoted = text.slice(0, 2 * LIMITS.outOfOfficeCharacters).toWellFormed();
  const earlier = tx
    .sql<number>('SELECT count(*) FROM entries WHERE taskSeq = ? AND instr(note, ?) = 1')
    .pluck();
  if (earlier.get(task.seq, OUT_OF_OFFICE_LEAD)! >= OUT_OF_OFFICE_NOTES) return task;
  const shown =
    screen(quoted, []).length > 0 ? 'Screening has flagged it, so it is left out.' : `“${quoted}”`;
  return noteOnce(tx, core, task, `${OUT_OF_OFFICE_LEAD} ${shown}`);
}
