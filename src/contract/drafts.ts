import { z } from 'zod';
import { LIMITS } from './limits.ts';
import { byId, id, procedure, type Undoable } from './procedure.ts';
import { answerKind, type AnswerKind, content, type TaskSummary } from './tasks.ts';
import type { Json } from './wire.ts';

export interface Draft {
  /** The task's. */
  id: string;
  /** Changes with every save; approval names the one that was shown. */
  version: number;
  kind: AnswerKind;
  text: string;
  files: { name: string; size: number }[];
  data?: Json;
  author: string;
  savedAt: number;
  /** The sender has written again since. */
  stale: boolean;
}

/** What local agents have done about one task. */
export interface Assistance {
  draft: Draft | null;
  /** The responder's latest run, unless it ended well. Only the owner sees `error`. */
  run: { state: 'queued' | 'running' | 'failed' | 'interrupted'; error: string | null } | null;
  claim: { by: string; until: number } | null;
  /** The task's agent has a responder that `drafts.redo` can start. */
  canRedo: boolean;
}

export const draftProcedures = {
  'drafts.get': procedure('owner', byId).returns<Assistance>(),
  'drafts.save': procedure(
    'draft',
    content.extend({ id, kind: answerKind.default('reply') }),
  ).returns<Draft>(),
  /** Sends that version, with `text` and `kind` in place of its own if the owner edited it. */
  'drafts.send': procedure(
    'owner',
    byId.extend({
      version: z.int(),
      text: z.string().max(LIMITS.textCharacters).optional(),
      kind: answerKind.optional(),
      undoable: z.boolean().default(false),
    }),
  ).returns<TaskSummary & Undoable>(),
  'drafts.discard': procedure('owner', byId).returns(),
  /** Runs the responder on the task, again or for the first time. */
  'drafts.redo': procedure('owner', byId.extend({ note: z.string().max(4000).default('') })).returns(),
  'tasks.claim': procedure('draft', byId.extend({ seconds: z.int().min(0).max(3600).default(300) })).returns<{
    until: number;
  }>(),
  /** The next task that waits for an answer and has no claim or fresh draft; null when the time runs out. */
  'tasks.wait': procedure(
    'scoped',
    z.object({ agent: id.optional(), seconds: z.int().min(0).max(3600).default(50) }),
  ).returns<TaskSummary | null>(),
};
