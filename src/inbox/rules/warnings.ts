// What the owner is warned of in a rule that has been saved.
import { nameKey } from '../../shared/name-key.ts';
import type { Core } from '../core/core.ts';
import { parseQuery, type Query } from '../search/query.ts';
import { problemWithQuery, problemWithSnooze } from './checks.ts';
import { listRules, type StoredRule } from './rows.ts';
import { readSenders } from './senders.ts';

/** A new task has only the labels and the priority that the rules before this one gave it. */
function whyNeverMarked({ labels, conditions }: Query, earlier: readonly StoredRule[]): string | undefined {
  const label = labels.find(
    (key) => !earlier.some((rule) => rule.labels.some((name) => nameKey(name) === key)),
  );
  if (label) return `No earlier rule adds the label “${label}”, so no new task has it.`;
  const priority = (['high', 'low'] as const).find(
    (level) => conditions.includes(level) && !earlier.some((rule) => rule.priority === level),
  );
  return priority && `No earlier rule gives ${priority} priority, so no new task has it.`;
}

/** Returns the function that says why a rule cannot do all that it says at present. */
export function createWarner(core: Core): (rule: StoredRule) => string | undefined {
  const { store, clock } = core;
  const senders = readSenders(store);
  const turnedOn = listRules(store).filter(({ isOn }) => isOn);
  return (rule) => {
    const query = parseQuery(rule.match, clock.now());
    const earlier = turnedOn.filter(({ position }) => position < rule.position);
    return (
      problemWithQuery(core, senders, rule.match) ??
      problemWithSnooze(core, rule) ??
      query.senders.map(senders.warningAbout).find(Boolean) ??
      whyNeverMarked(query, earlier) ??
      (query.before <= clock.now()
        ? 'A rule acts on a task as it arrives, which is later than its before: date.'
        : undefined)
    );
  };
}
