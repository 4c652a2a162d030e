import type { Json, JsonObject } from '../a2a/model/a2a-types.ts';
import { objectOf } from '../a2a/model/decisions/json.ts';
import { z } from 'zod';
import { DECISION_LIMITS, type Verdict } from '../a2a/model/decisions/model.ts';
import { LIMITS } from '../shared/limits.ts';
import { byId, procedure, type Undoable, undoable } from './procedure.ts';
import { bySeenIds, seen, type TaskSummary } from './tasks.ts';

type Given<Values> = Omit<Verdict, 'values'> & { values?: Values | undefined };

/** One for each question, in order. A single one that edits nothing stands for all of them. */
export function verdictsOf<Values>(
  values: z.ZodType<Values, Values>,
): z.ZodType<Given<Values>[], Given<Values>[]> {
  const verdict = z.object({
    type: z.enum(['accept', 'reject', 'respond']),
    values: values.optional(),
    reason: z.string().max(LIMITS.textCharacters).optional(),
  });
  return z.array(verdict).min(1).max(DECISION_LIMITS.questions);
}

export const verdicts = verdictsOf(
  z.custom<JsonObject>((given) => objectOf(given as Json), 'give an object of names and values'),
);

export const decisionProcedures = {
  /** Answers the task's open decision in the format that it came in, whichever way the task runs. */
  'decisions.decide': procedure('owner', byId.extend({ verdicts, seen, undoable })).returns<
    TaskSummary & Undoable & { outcome: string }
  >(),
  /** Completes tasks that need no answer. One that asks for a decision is refused, or left out of several. */
  'tasks.acknowledge': procedure('owner', bySeenIds.extend({ undoable })).returns<Undoable>(),
};
