import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import { verdicts } from './decisions.ts';
import { turns } from './conversations.ts';
import { byId, id, procedure, type Undoable, undoable, waitSeconds } from './procedure.ts';
import {
  answerKind,
  type AnswerKind,
  type Attachment,
  content,
  seen,
  seenEntry,
  type StoredFile,
  type TaskSummary,
} from './tasks.ts';
import type { Json, Part } from '../a2a/model/a2a-types.ts';

export interface Draft {
  /** The task's id. */
  id: string;
  /** Changes with every save. An approval passes the version that the owner saw. */
  version: number;
  kind: AnswerKind;
  text: string;
  files: Attachment[];
  links?: string[];
  data?: Json;
  /** It proposes to answer the decision in that entry with these parts. `text` then says what they decide. */
  decided?: { entry: number; parts: Part[] };
  author: string;
  /** The names of the notes that a responder was given. */
  notes?: string[];
  /** It is a message in an outgoing task. */
  isFollowUp?: boolean;
  savedAt: number;
  /** The sender has written again since the draft was made. */
  stale: boolean;
}

/** What local agents have done about one task. */
export interface Assistance {
  draft: Draft | null;
  /** The responder's latest run, unless it ended well. `error` also says why a queued run waits. */
  run: { state: 'queued' | 'running' | 'failed' | 'interrupted'; error: string | null } | null;
  claim: { by: string; until: number } | null;
  /** The task's agent has a responder that `drafts.redo` can start. */
  canRedo: boolean;
}

export const CLAIM_SECONDS = 300;

export const draftProcedures = {
  'drafts.get': procedure('owner', byId).returns<Assistance>(),
  /** With `verdicts`, the draft proposes those for the task's open decision, and has no other content. */
  'drafts.save': procedure(
    'draft',
    content.extend({ id, kind: answerKind.default('reply'), seenEntry, verdicts: verdicts.optional() }),
  ).returns<Draft>(),
  /** Sends that version, with `text` and `kind` in place of its own if the owner edited it. */
  'drafts.send': procedure(
    'owner',
    byId.extend({
      version: z.int(),
      seen,
      text: z.string().max(LIMITS.textCharacters).optional(),
      kind: answerKind.optional(),
      /** The thread's allowance, from the moment that the draft goes out. */
      turns: turns.optional(),
      /** Must be set to approve a stale draft. */
      sendStale: z.boolean().default(false),
      undoable,
    }),
  ).returns<TaskSummary & Undoable>(),
  /** Reads a draft's file by its index in `files`, so that the owner can look before sending. */
  'drafts.file': procedure('owner', byId.extend({ version: z.int(), index: z.int() })).returns<StoredFile>(),
  /** With a `version`, a newer draft is refused. */
  'drafts.discard': procedure('owner', byId.extend({ version: z.int().optional() })).returns(),
  /** Runs the responder on the task, again or for the first time. */
  'drafts.redo': procedure('owner', byId.extend({ note: z.string().max(4000).default('') })).returns(),
  /** Stops the responder's run on the task, or takes it off the queue. */
  'drafts.stop': procedure('owner', byId).returns(),
  /** Leases the task, so that other local agents skip it. 0 seconds releases the lease. */
  'tasks.claim': procedure('draft', byId.extend({ seconds: waitSeconds.default(CLAIM_SECONDS) })).returns<{
    until: number;
  }>(),
  /** The next task that waits for an answer and has no claim or fresh draft; null when the time runs out. */
  'tasks.wait': procedure(
    'scoped',
    z.object({ agent: id.optional(), seconds: waitSeconds.default(50), claim: z.boolean().default(false) }),
  ).returns<TaskSummary | null>(),
};
