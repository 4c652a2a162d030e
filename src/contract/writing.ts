// What the owner has written in a composer and not yet sent.
import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import { byId, procedure } from './procedure.ts';
import { answerKind, attachment, draftSource, screen } from './tasks.ts';

/** Text that is too long to send is still saved, so that the owner can shorten it. */
const longText = z.string().max(16 * LIMITS.textCharacters);

const writing = z.object({
  kind: answerKind,
  text: longText,
  files: z.array(attachment).max(LIMITS.bulkTasks).default([]),
  links: z.array(z.string()).max(LIMITS.bulkTasks).default([]),
  /** The JSON field's text; null while that field is closed. */
  data: z.string().max(LIMITS.attachmentBytes).nullable().default(null),
  /** The draft that was copied in. Once the owner stops editing it, the writing is sent as their own. */
  draft: draftSource.extend({ isEditing: z.boolean() }).nullable().default(null),
  /** A new task's To, its key, its From and its Subject. `to` may be a whole key block. */
  recipient: z
    .object({
      to: longText,
      key: longText,
      agent: z.string().max(LIMITS.idCharacters),
      subject: longText.optional(),
    })
    .nullable()
    .default(null),
  /** What was entered in the task's decision card, as JSON text, and which request it was entered for. */
  card: z
    .object({ request: z.string().max(LIMITS.idCharacters), inputs: z.string().max(LIMITS.attachmentBytes) })
    .optional(),
  /** The number of the latest answer that came back unsent and is part of this writing, or 0. */
  lastReturned: z.int().default(0),
});
export type Writing = z.infer<typeof writing>;

/** `id` is a task's, or `compose` for a new outgoing task. */
const which = byId.extend({ screen });

export const writingProcedures = {
  /** All of one screen's writing, by id. */
  'composer.list': procedure('owner', z.object({ screen })).returns<Record<string, Writing>>(),
  'composer.get': procedure('owner', which).returns<Writing | null>(),
  /** Replaces the writing, but keeps any answer that has come back after `lastReturned`. Returns the result. */
  'composer.save': procedure('owner', which.extend(writing.shape)).returns<Writing | null>(),
};
