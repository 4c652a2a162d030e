// The rule that an action applies only to the version of a task that the owner saw.
import { IntrayError } from '../../shared/errors.ts';
import type { AnswerKind, Seen } from '../../contract/tasks.ts';
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { TaskRow } from './rows.ts';

export function isAsSeen(task: TaskRow, seen: Seen | undefined): boolean {
  return seen === undefined || seen[task.id] === task.version;
}

/** The start of an answer, or of the words for a decision's outcome, for whoever was too slow to give their own. */
function quoted(text: string): string {
  const start = text.slice(0, LIMITS.subjectCharacters).toWellFormed().replaceAll(/\s+/g, ' ').trim();
  return start && ` (“${start}”)`;
}

function whatHappened({ sql }: Reader, task: TaskRow): string {
  const pending = sql<{ kind: AnswerKind; text: string }>(
    "SELECT answer ->> 'kind' AS kind, answer ->> 'text' AS text FROM pendingAnswers WHERE taskSeq = ?",
  ).get(task.seq);
  if (task.state === 'canceled') return 'was canceled';
  if (task.state === 'rejected' || pending?.kind === 'decline') return 'has already been declined';
  if (task.state === 'completed' || pending)
    return `has already been answered${quoted(pending?.text ?? task.preview)}`;
  if (isTerminal(task.state)) return 'has ended';
  return task.unread ? 'has a message that you have not read' : 'has changed since you saw it';
}

/** Refuses a stale action, and so a repeated one too, since the first raised the version. Call it in the transaction. */
export function requireSeen(store: Reader, task: TaskRow, seen: Seen | undefined): void {
  if (!isAsSeen(task, seen))
    throw new IntrayError('conflict', `“${task.subject}” ${whatHappened(store, task)}, so nothing was done.`);
}
