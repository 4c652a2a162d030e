// Turns verdicts on a task's open decision into an answer.
import { isTerminal, type Message } from '../../a2a/model/a2a-types.ts';
import { answerParts } from '../../a2a/model/decisions/decision.ts';
import type { Verdict } from '../../a2a/model/decisions/model.ts';
import type { MayMatch } from '../../a2a/model/decisions/patterns.ts';
import { withListedChoices } from '../../a2a/model/decisions/typed-choices.ts';
import { problemsWith } from '../../a2a/model/decisions/validate.ts';
import { outcomeText } from '../../a2a/model/decisions/words.ts';
import { checkFollowUp } from '../../a2a/model/transitions.ts';
import { type Asked, openDecisionOf } from '../../contract/task-decisions.ts';
import type { Entry } from '../../contract/tasks.ts';
import { IntrayError } from '../../shared/errors.ts';
import { readJson } from '../../shared/json.ts';
import { KB } from '../../shared/limits.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import type { Answer } from './answers.ts';
import { alreadyFinished } from './changes.ts';
import { weigh } from './files.ts';
import { decisionEntryOf, type TaskRow } from './rows.ts';
import type { Actor } from '../../contract/api.ts';
import { requireMayDecide } from './local-rights.ts';
import { hasDeadlineBy } from './deadlines.ts';

type Open = Asked<Pick<Entry, 'id' | 'from' | 'parts'>>;

export function openDecision(store: Reader, task: TaskRow): Open | undefined {
  const rows = store
    .sql<{ id: number; side: Entry['from']; message: string | null }>(
      `SELECT seq AS id, side, iif(seq = ?, message, NULL) AS message
     FROM entries WHERE taskSeq = ? ORDER BY seq`,
    )
    .all(decisionEntryOf(store, task) ?? null, task.seq);
  const entries = rows.map(({ id, side, message }) => ({
    id,
    from: side,
    parts: message === null ? [] : (readJson(message) as Message).parts,
  }));
  return openDecisionOf({ ...task, entries });
}

/** A task outlives its deadline while held mail is awaited or the clock is in doubt, but nothing is approved late. */
export function requireOpenDecision({ store, clock }: Core, task: TaskRow): Open {
  if (isTerminal(task.state)) throw alreadyFinished(task, 'Nothing was sent.');
  const open = openDecision(store, task);
  if (!open)
    throw new IntrayError(
      'unsupported_operation',
      `“${task.subject}” asks for no decision that Intray can read.`,
      {
        hint: `\`intray ${task.direction === 'outgoing' ? 'sent answer' : 'reply'}\` answers it with text or data.`,
      },
    );
  if (hasDeadlineBy(store, task, clock.now()))
    throw new IntrayError('conflict', `The deadline of “${task.subject}” has passed, so nothing was sent.`);
  return open;
}

export function decisionAnswer(
  core: Core,
  actor: Actor,
  task: TaskRow,
  given: readonly Verdict[],
  mayMatch: MayMatch,
): Omit<Answer, 'author'> {
  const { entry, decision } = requireOpenDecision(core, task);
  requireMayDecide(core.store, actor, task, given);
  const { questions } = decision;
  const typed = given.length === 1 && !given[0]!.values ? questions.map(() => given[0]!) : given;
  if (typed.length !== questions.length)
    throw new IntrayError(
      'invalid_params',
      `This decision has ${questions.length} ${questions.length === 1 ? 'action' : 'actions'}, and each needs its own verdict and values.`,
      { field: 'verdicts', hint: 'The window decides them one by one.' },
    );
  const verdicts = questions.map((question, at) => withListedChoices(question, typed[at]!));
  const problems = problemsWith(questions, verdicts, mayMatch);
  if (problems.length > 0)
    throw new IntrayError('invalid_params', problems.map(({ message }) => message).join(' '), {
      field: 'values',
    });
  const decided = { entry: entry.id, parts: answerParts(decision, verdicts) };
  // A follow-up that does not fit must be refused now, and not when its undo window ends.
  const message: Message = { messageId: '', role: 'ROLE_USER', parts: decided.parts };
  if (task.direction === 'outgoing')
    checkFollowUp(task, message, { messages: task.messages + 1, bytes: task.bytes + weigh(message) + KB });
  return { kind: 'reply', text: outcomeText(questions, verdicts), files: [], decided };
}
