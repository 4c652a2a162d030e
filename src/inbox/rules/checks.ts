// What keeps a rule from being saved.
import type { RuleSettings } from '../../contract/rules.ts';
import type { SavedReply } from '../../contract/triage.ts';
import { DAY } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { ruleTitle } from '../../shared/rule-title.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import { listAgents } from '../directory/agents.ts';
import { doubtAbout } from '../search/doubts.ts';
import { asksForNothing, type Condition, parseQuery } from '../search/query.ts';
import { agentIdsOf } from '../search/scope.ts';
import { listRules } from './rows.ts';
import type { Senders } from './senders.ts';

/** No rule and no sender can make a new task any of these. */
const NEVER_ON_ARRIVAL: readonly Condition[] = ['sent', 'asked', 'draft', 'working'];

/** Why the query cannot be a rule's. */
export function problemWithQuery(
  { store, clock }: Core,
  senders: Senders,
  match: string,
): string | undefined {
  const query = parseQuery(match, clock.now());
  const problem = query.problem ?? doubtAbout(match) ?? query.senders.map(senders.problemWith).find(Boolean);
  if (problem) return problem;
  if (asksForNothing(query))
    return 'The query asks for nothing. Give a word to look for, or an operator such as from:bo. For every new task, use is:unread.';
  if (query.after >= query.before) return 'No time is both after: and before: those dates.';
  const never = query.conditions.find((condition) => NEVER_ON_ARRIVAL.includes(condition));
  if (never) return `Rules act on tasks as they arrive, and none arrives as is:${never}.`;
  const isInUse = (id: string): boolean => listAgents(store).some((agent) => agent.id === id);
  const unknown = query.agents.find((name) => !agentIdsOf(store, { kind: 'owner' }, [name]).some(isInUse));
  return unknown && `None of your agents is called ${unknown}.`;
}

export function problemWithSnooze({ settings }: Core, { snoozeMs }: RuleSettings): string | undefined {
  const days = settings.get().unansweredDays;
  if (snoozeMs === null || snoozeMs < days * DAY) return undefined;
  return `A task expires after ${days} ${days === 1 ? 'day' : 'days'} unanswered, so a snooze must be shorter.`;
}

export function checkRule(core: Core, senders: Senders, rule: RuleSettings): void {
  function refuse(field: keyof RuleSettings | undefined, problem: string | undefined | false): void {
    if (problem) throw new IntrayError('invalid_params', problem, { field });
  }
  const { labels, priority, snoozeMs, answer, responder } = rule;
  refuse('match', problemWithQuery(core, senders, rule.match));
  refuse('snoozeMs', problemWithSnooze(core, rule));
  refuse(
    'snoozeMs',
    snoozeMs !== null && answer !== null && 'An answer ends the task, so a rule cannot snooze it too.',
  );
  refuse(
    'responder',
    responder === true && answer !== null && 'An answer ends the task, so the responder cannot run too.',
  );
  refuse(
    undefined,
    labels.length === 0 &&
      [priority, snoozeMs, answer, responder].every((action) => action === null) &&
      'The rule does nothing. Give it an action, such as a label or a priority.',
  );
}

export function requireNoRuleSends(store: Reader, { id, name }: SavedReply): void {
  const rule = listRules(store).find(({ answer }) => answer?.kind === 'reply' && answer.savedReply === id);
  if (rule)
    throw new IntrayError(
      'conflict',
      `The rule “${ruleTitle(rule)}” sends “${name}”. Change or delete that rule first.`,
    );
}
