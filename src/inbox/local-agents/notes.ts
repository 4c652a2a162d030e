// Reads what the owner has written for a responder: the agent's notes, and the file of instructions. Nothing is cached.
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { NOTE_LIMITS } from '../../contract/notes.ts';
import { RESPONDER_LIMITS, type Responder } from '../../contract/responders.ts';
import { IntrayError, messageOf } from '../../shared/errors.ts';
import { plainTextOf } from '../../shared/plain-text.ts';
import { isMissing, noteNames, notesFolder } from '../core/notes-folder.ts';
import type { Note, RunInput } from './run-input.ts';

const invalid = (message: string): IntrayError => new IntrayError('invalid_params', message);

/** Returns undefined if the text is longer than `room`. */
async function readWithin(path: string, room: number): Promise<string | undefined> {
  function explain(error: unknown): never {
    throw invalid(`${path} ${isMissing(error) ? 'is missing' : `cannot be read (${messageOf(error)})`}.`);
  }
  const stats = await stat(path).catch(explain);
  if (!stats.isFile()) throw invalid(`${path} is not a plain file.`);
  // A character takes at most three bytes for each of its UTF-16 units, and so does a byte order mark.
  if (stats.size > 3 * (room + 1)) return undefined;
  const text = plainTextOf(await readFile(path).catch(explain), path);
  return text.length > room ? undefined : text;
}

/** Returns every note whole, or throws. A responder that lacked one would answer wrongly and nobody would know. */
export async function readNotes(folder: string): Promise<Note[]> {
  const notes: Note[] = [];
  let room: number = NOTE_LIMITS.characters;
  for await (const name of noteNames(folder)) {
    if (notes.length === NOTE_LIMITS.files)
      throw invalid(`${folder} holds more than ${NOTE_LIMITS.files} notes. Join or remove some.`);
    const text = await readWithin(join(folder, name), room);
    if (text === undefined)
      throw invalid(
        `With ${name}, the notes in ${folder} come to more than ${NOTE_LIMITS.characters} characters, which is too long to give to a responder whole. Shorten or remove some.`,
      );
    room -= text.length;
    notes.push({ name, text });
  }
  return notes;
}

export async function readInstructions({ instructions, instructionsFile }: Responder): Promise<string> {
  if (!instructionsFile) return instructions;
  const limit = RESPONDER_LIMITS.instructionCharacters;
  const text = await readWithin(instructionsFile, limit);
  if (text !== undefined) return text;
  throw invalid(
    `${instructionsFile} holds more than ${limit} characters of instructions. Move some to a note.`,
  );
}

export async function readOwnerText(
  home: string,
  responder: Responder,
): Promise<Pick<RunInput, 'instructions' | 'notes'>> {
  return {
    instructions: await readInstructions(responder),
    notes: await readNotes(notesFolder(home, responder.agent)),
  };
}
