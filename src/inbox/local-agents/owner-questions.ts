// Lets a responder ask its owner. The run ends with a local request, and the answer starts the next run.
import { isTerminal, type Part } from '../../a2a/model/a2a-types.ts';
import { answerParts, decisionIn } from '../../a2a/model/decisions/decision.ts';
import { textOf } from '../../a2a/model/decisions/json.ts';
import type { Outcome } from '../../contract/local-requests.ts';
import { readJson } from '../../shared/json.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { openRequest, outcomeOf, questionOf, readRequest, withdraw } from '../local-requests/requests.ts';
import { taskBySeq, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { readSummary } from '../tasks/views.ts';
import type { LocalIds, OwnerAnswer, RunResult } from './run-input.ts';
import type { RunRow } from './runner.ts';
import { readLocalContextId, saveLocalIds } from './thread-state.ts';

/** An A2A server's ids are kept here and not with the thread, so that no caller's message can reach what waits there. */
interface Asking extends Pick<RunRow, 'byOwner' | 'note'> {
  question: string;
  local?: LocalIds | undefined;
}

interface Row {
  requestSeq: number;
  taskSeq: number;
  run: string;
  answer: string | null;
}

const rowsOf = ({ sql }: Reader, task: TaskRow): Row[] =>
  sql<Row>('SELECT * FROM ownerQuestions WHERE taskSeq = ? ORDER BY requestSeq').all(task.seq);

export function askOwner(
  tx: Transaction,
  core: TaskCore,
  { byOwner, note }: RunRow,
  task: TaskRow,
  { author, text, forOwner, local }: RunResult & { author: string },
): void {
  const given = forOwner?.parts ?? [];
  const own = decisionIn(given)
    ? undefined
    : questionOf({ message: text, form: forOwner?.form, mayAskForApproval: true });
  const { agent, contact } = readSummary(core.store, task);
  const request = openRequest(tx, core, {
    kind: own?.kind ?? 'form',
    parts: own ? [...own.parts, ...given.filter((part) => 'data' in part)] : given,
    name: `${author} · ${agent}`,
    folder: '',
    asker: null,
    agentId: task.agentId,
  });
  const about = `This is about “${task.subject}” from ${contact.name}, who sees neither it nor your answer.`;
  core.changes.change(tx, request, { entry: { side: 'note', note: about } });
  core.changes.change(tx, task, { entry: { side: 'note', note: `${author} asked you: ${request.subject}` } });
  tx.sql('INSERT INTO ownerQuestions (requestSeq, taskSeq, run) VALUES (?, ?, ?)').run(
    request.seq,
    task.seq,
    JSON.stringify({ byOwner, note, question: text, local } satisfies Asking),
  );
}

/** The answer as an A2A server takes it: in kind if it asked for a decision, and otherwise in words. */
function partsFor(store: Reader, request: TaskRow, { status, content, reason }: Outcome): Part[] {
  const { entries, local } = readRequest(store, request);
  const reply = entries.findLast(({ from }) => from === 'us')!;
  const decision = decisionIn(entries[0]!.parts);
  if (local === 'form' && request.state === 'completed') return reply.parts;
  // A format that has no rejection would write its defaults, as if they had been accepted.
  if (local === 'form' && decision?.questions.every(({ allows }) => allows.reject))
    return answerParts(
      decision,
      decision.questions.map(() => ({ type: 'reject', reason })),
    );
  if (status === 'rejected') return [{ text: `Rejected. ${reason ?? ''}`.trim() }];
  return content?.answer === reply.body ? reply.parts : [{ text: textOf(content?.answer) || 'Approved.' }];
}

/** Stores the answer to a responder's question once its request has ended, and returns the run that should follow. */
export function recordAnswer(
  tx: Transaction,
  request: TaskRow,
): (Pick<RunRow, 'byOwner' | 'note'> & { task: TaskRow }) | undefined {
  const row = tx
    .sql<Row>('SELECT * FROM ownerQuestions WHERE requestSeq = ? AND answer IS NULL')
    .get(request.seq);
  if (!row || !isTerminal(request.state)) return undefined;
  const outcome = outcomeOf(tx, request);
  if (outcome.status === 'unanswered') return undefined;
  const asking = readJson(row.run) as unknown as Asking;
  const { id: _, ...answer } = outcome;
  const local = asking.local && { ...asking.local, ownerParts: partsFor(tx, request, outcome) };
  tx.sql('UPDATE ownerQuestions SET run = ?, answer = ? WHERE requestSeq = ?').run(
    JSON.stringify({ ...asking, local }),
    JSON.stringify({ question: asking.question, ...answer }),
    request.seq,
  );
  return { ...asking, task: taskBySeq(tx, row.taskSeq)! };
}

export function ownerAnswersOf(store: Reader, task: TaskRow): OwnerAnswer[] {
  return rowsOf(store, task).flatMap(({ answer }) =>
    answer === null ? [] : (readJson(answer) as OwnerAnswer),
  );
}

/** The ids of the A2A server's task that the owner has answered. They are given once, so that no approval is sent twice. */
export function takeAnsweredTask(tx: Transaction, task: TaskRow): LocalIds | undefined {
  const row = rowsOf(tx, task).at(-1);
  if (!row?.answer) return undefined;
  tx.sql(`UPDATE ownerQuestions SET run = json_remove(run, '$.local') WHERE requestSeq = ?`).run(
    row.requestSeq,
  );
  return (readJson(row.run) as Asking).local;
}

/** An answer holds only for the task as it stood, so whatever ends a run also ends these. True if there were any. */
export function dropQuestions(tx: Transaction, core: TaskCore, task: TaskRow): boolean {
  const rows = tx.sql<Row>('DELETE FROM ownerQuestions WHERE taskSeq = ? RETURNING *').all(task.seq);
  for (const row of rows) {
    const request = taskBySeq(tx, row.requestSeq);
    if (request) withdraw(tx, core, request, 'the task that it was about has changed.');
    const open = (readJson(row.run) as Asking).local?.task;
    // With no message left to continue it, the server's task is canceled.
    const abandoned = open && { ...open, messages: Number.MAX_SAFE_INTEGER };
    if (abandoned) saveLocalIds(tx, task, { contextId: readLocalContextId(tx, task), task: abandoned });
  }
  return rows.length > 0;
}

export function dropAllQuestions(tx: Transaction, core: TaskCore, agentId: string): void {
  const asking = tx.sql<TaskRow>(
    'SELECT DISTINCT tasks.* FROM ownerQuestions CROSS JOIN tasks ON seq = taskSeq WHERE agentId = ?',
  );
  for (const task of asking.all(agentId)) dropQuestions(tx, core, task);
}
