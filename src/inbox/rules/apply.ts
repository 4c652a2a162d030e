// Runs the rules on one task, in order. Each sees the task as the rules before it left it.
import type { RuleSettings } from '../../contract/rules.ts';
import { nameKey } from '../../shared/name-key.ts';
import { ruleTitle } from '../../shared/rule-title.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { addLabel, setPriority } from '../labels/labels.ts';
import type { Candidate, Matcher } from '../search/matcher.ts';
import { ACKNOWLEDGEMENT, type Answer, sendAnswer } from '../tasks/answers.ts';
import { RANK_OF, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { findSavedReply } from '../triage/saved-replies.ts';
import { RULE_AUTHOR, whyNotAnswer, whyNotOpen, whyNotSnooze, whyOvertaken, whyUntrusted } from './limits.ts';
import {
  answerWording,
  labelWording,
  noteFor,
  type Outcome,
  priorityWording,
  responderWording,
  snoozeWording,
  type Wording,
} from './words.ts';

export interface ActiveRule extends RuleSettings {
  matcher: Matcher;
}

/** Gives the rules that are on and may match the task, in order. */
export type RulesToTry = (arrival: Candidate) => ActiveRule[];

function answerOf(
  tx: Transaction,
  rule: RuleSettings,
  answer: NonNullable<RuleSettings['answer']>,
): Answer | undefined {
  const author = RULE_AUTHOR + ruleTitle(rule);
  if (answer.kind === 'acknowledge') return { ...ACKNOWLEDGEMENT, author };
  if (answer.kind === 'decline') return { kind: 'decline', text: answer.reason, files: [], author };
  const { text } = findSavedReply(tx, answer.savedReply);
  return text.trim() ? { kind: 'reply', text, files: [], author } : undefined;
}

/** `arrived` is the task before any rule, and shows what the owner did to it while the rules waited. */
function applyRule(
  tx: Transaction,
  core: TaskCore,
  rule: ActiveRule,
  arrival: Candidate,
  arrived: TaskRow,
): Candidate {
  const { changes } = core;
  const { labels, priority, snoozeMs, responder } = rule;
  const now = core.clock.now();
  const outcomes: Outcome[] = [];
  let { task } = arrival;

  function may(wording: Wording, whyNot?: string | false): boolean {
    outcomes.push({ wording, whyNot: whyNot || undefined });
    return !whyNot;
  }
  const untrusted = (): string | undefined => whyUntrusted(task);
  const whyLeftAlone = (): string | undefined => whyNotOpen(tx, task) ?? whyOvertaken(arrived);

  if (labels.length > 0) may(labelWording(labels));

  const isPrioritySet = arrived.priority !== RANK_OF.normal && 'its priority had been set';
  if (priority && may(priorityWording(priority), (priority === 'high' && untrusted()) || isPrioritySet)) {
    setPriority(tx, core, task, priority);
    task = { ...task, priority: RANK_OF[priority] };
  }

  if (snoozeMs !== null) {
    const snoozedUntil = now + snoozeMs;
    const whyNot = untrusted() ?? whyLeftAlone() ?? whyNotSnooze(core, task, snoozedUntil);
    if (may(snoozeWording(snoozeMs), whyNot)) task = changes.change(tx, task, { filing: { snoozedUntil } });
  }

  // Keeping a request from the responder only does less with it, and must hold once the request is approved.
  if (
    responder !== null &&
    may(responderWording(responder), responder && (untrusted() ?? whyNotOpen(tx, task)))
  )
    tx.sql(
      responder
        ? 'DELETE FROM withoutResponder WHERE taskSeq = ?'
        : 'REPLACE INTO withoutResponder (taskSeq) VALUES (?)',
    ).run(task.seq);

  if (rule.answer) {
    const answer = answerOf(tx, rule, rule.answer);
    const whyNot =
      (rule.answer.kind === 'decline' ? undefined : untrusted()) ??
      whyLeftAlone() ??
      whyNotAnswer(core, task) ??
      (!answer && 'its saved reply is empty');
    if (may(answerWording(tx, rule.answer), whyNot) && answer)
      task = sendAnswer(tx, changes, task, answer, { mayApprove: false });
  }

  // A label keeps a copy of the task's place in lists, so it is cheapest to add once that is settled.
  for (const name of labels) addLabel(tx, core, task, name);
  changes.addNote(tx, task, noteFor(rule, outcomes));
  tx.afterCommit(() => core.ownerEvents.changed('tasks', task.id));
  return { ...arrival, task, labelKeys: [...arrival.labelKeys, ...labels.map(nameKey)] };
}

/** Returns the task as the rules left it. */
export function applyRules(
  tx: Transaction,
  core: TaskCore,
  rules: readonly ActiveRule[],
  arrived: Candidate,
): TaskRow {
  const now = core.clock.now();
  let arrival = arrived;
  for (const rule of rules)
    if (rule.matcher.matches(arrival, now)) arrival = applyRule(tx, core, rule, arrival, arrived.task);
  return arrival.task;
}
