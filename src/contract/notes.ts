import { z } from 'zod';
import { byId, id, procedure } from './procedure.ts';

/** For all of one agent's notes together. Few models can take more beside a task. */
export const NOTE_LIMITS = { characters: 200_000, files: 1000 } as const;

export interface NotesFolder {
  /** The agent's slug. */
  agent: string;
  folder: string;
  /** Each `name` is a path inside the folder. */
  notes: { name: string; characters: number }[];
  /** Why a run would fail on these notes. `notes` is then empty. */
  problem: string | null;
}

/** A message that the owner's side sent in an incoming task. `entry` defaults to the latest. */
const sentReply = byId.extend({ entry: z.int().optional() });

export const noteProcedures = {
  /** Reads the notes as a run would, and makes their folder if there is none. */
  'notes.list': procedure('owner', z.object({ agent: id.optional() })).returns<NotesFolder>(),
  /** Saves the reply's text, and none of the sender's, among the notes of the task's agent. */
  'notes.keep': procedure('owner', sentReply).returns<{ path: string }>(),
  /** Deletes the note that `notes.keep` made of this reply. */
  'notes.forget': procedure('owner', sentReply).returns(),
};
