import { z } from 'zod';
import type { Json, JsonObject } from '../a2a/model/a2a-types.ts';
import { objectOf } from '../a2a/model/decisions/json.ts';
import { LIMITS } from '../shared/limits.ts';
import { byId, nothing, procedure } from './procedure.ts';
import type { HostConfig } from './responders.ts';

/** What became of a local request. `unanswered` is final: its time ran out, or it was withdrawn or deleted. */
export interface Outcome {
  id: string;
  status: 'accepted' | 'rejected' | 'unanswered' | 'waiting';
  /** The fields of an accepted form. */
  content?: JsonObject;
  reason?: string;
}

const words = z.string().max(LIMITS.textCharacters);
const someWords = words.trim().min(1, 'say what it is about');
/** The project folder that the asker works in. */
const folder = z.string().max(4096).default('');
const seconds = z.number().min(0).optional();

const question = z.union([
  /** With no form, it takes an answer in words. */
  z.strictObject({ message: someWords }),
  z.strictObject({ message: words, form: z.custom<Json>((given) => given !== undefined) }),
]);

/** A host's request for permission to use a tool. */
const toolUse = z.object({
  subject: someWords,
  tool: z.string().min(1).max(256),
  input: z.custom<JsonObject>((given) => objectOf(given as Json), 'give an object'),
});
export type ToolUse = z.infer<typeof toolUse>;

export const localRequestProcedures = {
  /** Asks and waits. The request is withdrawn when `seconds` have passed or the call is dropped. */
  'localRequests.ask': procedure('scoped', z.object({ folder, question, seconds })).returns<Outcome>(),
  /** Like `localRequests.ask`, but only an actor with `mayAcceptHooks` can accept it. */
  'localRequests.permit': procedure('scoped', z.object({ folder, toolUse, seconds })).returns<Outcome>(),
  /** Asks without waiting. */
  'localRequests.open': procedure('scoped', z.object({ folder, question })).returns<Outcome>(),
  /** Only the asker may wait. With `withdraws`, a request that is open when the wait ends is withdrawn. */
  'localRequests.wait': procedure(
    'scoped',
    byId.extend({ seconds, withdraws: z.boolean().default(false) }),
  ).returns<Outcome>(),
  'localRequests.notify': procedure('scoped', z.object({ folder, message: someWords })).returns<{
    id: string;
  }>(),
  /** For Getting started: whether any local request has come, and whether one, or any mail, has been answered. */
  'localRequests.progress': procedure('owner', nothing).returns<
    Record<'asked' | 'answered' | 'answeredMail', boolean>
  >(),
  /** What to paste into each host that has a permission hook. */
  'hook.configs': procedure('owner', nothing).returns<HostConfig[]>(),
};
