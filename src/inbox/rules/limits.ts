// Why a rule may not take an action on a task. Each reason finishes the sentence "It did not …, because".
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { TURN_LIMITS } from '../../contract/conversations.ts';
import { DAY } from '../../shared/clock.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import { hasDeadlineBy } from '../tasks/deadlines.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import { awaitsDecision } from '../tasks/rights.ts';
import { isQuarantined, readThread, type TaskRow } from '../tasks/rows.ts';

/** The author of a rule's answer is this, and then the rule's title. */
export const RULE_AUTHOR = 'Rule: ';

/** On such mail a rule may only label, lower, keep from the responder or decline. */
export function whyUntrusted(task: TaskRow): string | undefined {
  if (isQuarantined(task)) return 'it came in as a request';
  return task.flagged ? 'it was flagged' : undefined;
}

export function whyNotOpen(store: Reader, task: TaskRow): string | undefined {
  if (task.state === 'canceled') return 'the sender had canceled it';
  if (isTerminal(task.state)) return 'it had already ended';
  return task.answeredAt !== null || isBeingAnswered(store, task)
    ? 'it had already been answered'
    : undefined;
}

/** A correction often repeats the words that it takes back, so a rule cannot tell what is still wanted. */
export function whyOvertaken({ messages, version }: TaskRow): string | undefined {
  if (messages > 1) return 'the sender had written again';
  return version > 1 ? 'you had moved it' : undefined;
}

export function whyNotSnooze({ store, settings }: Core, task: TaskRow, until: number): string | undefined {
  if (hasDeadlineBy(store, task, until)) return 'its deadline would pass meanwhile';
  return until >= task.updatedAt + settings.get().unansweredDays * DAY
    ? 'it would expire meanwhile'
    : undefined;
}

/**
 * Rules never act on the answer to a task that the owner sent, so two inboxes cannot loop. Another program may
 * meet each answer with a new task in the thread, and one that is left open ends that exchange.
 */
function mayBeLooping({ store, clock }: Core, task: TaskRow): boolean {
  if (!task.namedContext) return false;
  const earlier = readThread(store, task, TURN_LIMITS.inThread + 1).filter(({ seq }) => seq < task.seq);
  const byRule = store.sql('SELECT 1 FROM entries WHERE taskSeq = ? AND at > ? AND instr(author, ?) = 1');
  const since = clock.now() - DAY;
  return (
    earlier.length >= TURN_LIMITS.inThread && earlier.every(({ seq }) => byRule.get(seq, since, RULE_AUTHOR))
  );
}

export function whyNotAnswer(core: Core, task: TaskRow): string | undefined {
  const { store, clock } = core;
  if (awaitsDecision(store, task)) return 'it asks for a decision, which only you make';
  if (hasDeadlineBy(store, task, clock.now())) return 'its deadline had passed';
  if (mayBeLooping(core, task))
    return `rules had answered the last ${TURN_LIMITS.inThread} tasks in this thread, and two programs may be looping`;
  return undefined;
}
