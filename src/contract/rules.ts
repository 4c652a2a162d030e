import { z } from 'zod';
import { MINUTE } from '../shared/clock.ts';
import { LIMITS } from '../shared/limits.ts';
import { labelName } from './names.ts';
import { byId, id, nothing, procedure } from './procedure.ts';
import type { TaskSummary } from './tasks.ts';

/** Each of these ends the task, so a rule has at most one. */
const answer = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('acknowledge') }),
  /** A saved reply's name may be given, and its id is stored. */
  z.object({ kind: z.literal('reply'), savedReply: id }),
  z.object({ kind: z.literal('decline'), reason: z.string().max(LIMITS.textCharacters).default('') }),
]);

const settings = z.strictObject({
  /** With none, the rule is called by its query. */
  name: z.string().trim().normalize().max(LIMITS.nameCharacters),
  /** A search query. A part of a name after `from:` is stored as the whole name. */
  match: z.string().trim(),
  isOn: z.boolean(),
  labels: z.array(labelName).max(LIMITS.labelsAtOnce),
  priority: z.enum(['high', 'low']).nullable(),
  snoozeMs: z.int().min(MINUTE, 'snooze for a minute or more').nullable(),
  answer: answer.nullable(),
  /** Whether the responder runs. Null leaves that to other rules, and it runs if none says. */
  responder: z.boolean().nullable(),
});
export type RuleSettings = z.infer<typeof settings>;

export interface Rule extends RuleSettings {
  id: string;
  /** Rules run in this order, from 1. */
  position: number;
  /** Its actions, in words. */
  does: string;
  /** Why it cannot do all that it says at present. */
  warning: string | null;
}

export interface RulePreview {
  /** The newest few of the tasks that match. */
  items: TaskSummary[];
  /** How many match, of the latest `checked` incoming tasks. */
  count: number;
  checked: number;
  /** Why this query cannot be a rule's. */
  problem?: string;
  /** Why one of its senders is nobody at present. */
  warning?: string;
}

/** An `id` may also be the rule's name. */
export const ruleProcedures = {
  'rules.list': procedure('owner', nothing).returns<Rule[]>(),
  /** The rule comes last, and acts on the tasks that arrive from now on. */
  'rules.add': procedure('owner', settings.partial().required({ match: true })).returns<Rule>(),
  /** Changes only what is given. */
  'rules.edit': procedure('owner', settings.partial().extend({ id })).returns<Rule>(),
  'rules.move': procedure('owner', byId.extend({ position: z.int().min(1) })).returns<Rule[]>(),
  'rules.remove': procedure('owner', byId).returns<Rule>(),
  /** The recent tasks that a rule with this query would have caught as they arrived. */
  'rules.preview': procedure('owner', z.object({ match: z.string() })).returns<RulePreview>(),
};
