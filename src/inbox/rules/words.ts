// Says what a rule does, and what it did to a task.
import type { RuleSettings } from '../../contract/rules.ts';
import { DAY, HOUR, MINUTE } from '../../shared/clock.ts';
import { ruleTitle } from '../../shared/rule-title.ts';
import type { Reader } from '../../sqlite/store.ts';
import { findSavedReply } from '../triage/saved-replies.ts';

/** An action as an order and in the past tense. */
export type Wording = [todo: string, done: string];

const quoted = (text: string): string => `“${text}”`;

function listed(items: readonly string[], conjunction = 'and'): string {
  return items.length > 1
    ? `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`
    : items.join('');
}

export function labelWording(names: readonly string[]): Wording {
  const list = listed(names.map(quoted));
  return [`label it ${list}`, `labelled it ${list}`];
}

export function priorityWording(priority: string): Wording {
  return [`give it ${priority} priority`, `gave it ${priority} priority`];
}

export function snoozeWording(ms: number): Wording {
  const [size, unit] = ms % DAY === 0 ? [DAY, 'day'] : ms % HOUR === 0 ? [HOUR, 'hour'] : [MINUTE, 'minute'];
  const count = Math.round(ms / size);
  const time = `${count} ${unit}${count === 1 ? '' : 's'}`;
  return [`snooze it for ${time}`, `snoozed it for ${time}`];
}

export function answerWording(store: Reader, answer: NonNullable<RuleSettings['answer']>): Wording {
  if (answer.kind === 'acknowledge') return ['acknowledge it', 'acknowledged it'];
  if (answer.kind === 'decline') return ['decline it', 'declined it'];
  const name = quoted(findSavedReply(store, answer.savedReply).name);
  return [`reply with ${name}`, `replied with ${name}`];
}

export function responderWording(runs: boolean): Wording {
  return runs
    ? ['let the responder run', 'let the responder run']
    : ['keep it from the responder', 'kept it from the responder'];
}

export function describeActions(store: Reader, rule: RuleSettings): string {
  const { labels, priority, snoozeMs, answer, responder } = rule;
  const wordings = [
    labels.length > 0 && labelWording(labels),
    priority && priorityWording(priority),
    snoozeMs !== null && snoozeWording(snoozeMs),
    responder !== null && responderWording(responder),
    answer && answerWording(store, answer),
  ];
  const text = listed(wordings.flatMap((wording) => (wording ? wording[0] : [])));
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** An action of a rule that matched, and why it was not taken if it was not. */
export interface Outcome {
  wording: Wording;
  whyNot: string | undefined;
}

export function noteFor(rule: RuleSettings, outcomes: readonly Outcome[]): string {
  const done = outcomes.filter(({ whyNot }) => !whyNot).map(({ wording }) => wording[1]);
  const sentences = [`The rule ${quoted(ruleTitle(rule))} ${listed(done) || 'matched'}.`];
  for (const [whyNot, left] of Map.groupBy(outcomes, (outcome) => outcome.whyNot))
    if (whyNot)
      sentences.push(
        `It did not ${listed(
          left.map(({ wording }) => wording[0]),
          'or',
        )}, because ${whyNot}.`,
      );
  return sentences.join(' ');
}
