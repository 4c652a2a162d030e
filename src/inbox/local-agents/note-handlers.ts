import { hash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Message } from '../../a2a/model/a2a-types.ts';
import type { ParsedInput } from '../../contract/api.ts';
import { NOTE_LIMITS } from '../../contract/notes.ts';
import { IntrayError, messageOf } from '../../shared/errors.ts';
import type { Handlers } from '../core/handlers.ts';
import { notesFolder } from '../core/notes-folder.ts';
import { findAgent } from '../directory/agents.ts';
import { requireTask } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { readNotes } from './notes.ts';

export type NoteHandlers = Handlers<`notes.${string}`>;

/** The same text always gets the same name, so keeping it twice makes one note. */
function fileNameFor(text: string): string {
  const words = text.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  const start = Array.from(words.slice(0, 5).join('-')).slice(0, 40).join('');
  return `${['reply', start, hash('sha256', text).slice(0, 6)].filter(Boolean).join('-')}.md`;
}

export function noteHandlers({ store, home, ownerEvents }: TaskCore): NoteHandlers {
  function noteOf({ id, entry }: ParsedInput<'notes.keep'>): { path: string; text: string } {
    const task = requireTask(store, id);
    const json = store
      .sql<string>(
        `SELECT message FROM entries WHERE taskSeq = ? AND seq = coalesce(?, seq) AND side = 'us' AND author <> 'intray'
         ORDER BY seq DESC`,
      )
      .pluck()
      .get(task.seq, entry ?? null);
    const parts = json && task.direction === 'incoming' ? (JSON.parse(json) as Message).parts : [];
    const text = parts.flatMap((part) => ('text' in part ? part.text.trim() : [])).join('\n\n');
    if (text === '')
      throw new IntrayError('not_found', `Task ${task.id} has no sent reply with text to keep.`);
    return { path: join(notesFolder(home, task.agentId), fileNameFor(text)), text };
  }

  return {
    async 'notes.list'({ agent }) {
      const { id, slug } = findAgent(store, agent);
      const folder = notesFolder(home, id);
      try {
        await mkdir(folder, { recursive: true });
        const notes = (await readNotes(folder)).map(({ name, text }) => ({ name, characters: text.length }));
        return { agent: slug, folder, notes, problem: null };
      } catch (error) {
        return { agent: slug, folder, notes: [], problem: messageOf(error) };
      }
    },

    async 'notes.keep'(reply) {
      const { path, text } = noteOf(reply);
      // The owner may have edited the note since they first kept it.
      if (existsSync(path)) return { path };
      const folder = dirname(path);
      const others = await readNotes(folder);
      const characters = others.reduce((sum, note) => sum + note.text.length, text.length);
      if (characters > NOTE_LIMITS.characters || others.length === NOTE_LIMITS.files)
        throw new IntrayError(
          'too_large',
          `The notes in ${folder} have no room for this. Remove some first.`,
        );
      await mkdir(folder, { recursive: true });
      // A run skips hidden files, so it never reads half a note.
      const partial = join(folder, `.${randomUUID()}`);
      await writeFile(partial, `${text}\n`, { flush: true });
      await rename(partial, path);
      ownerEvents.changed('responders');
      return { path };
    },

    async 'notes.forget'(reply) {
      await rm(noteOf(reply).path, { force: true });
      ownerEvents.changed('responders');
      return null;
    },
  };
}
