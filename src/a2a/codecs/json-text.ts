// JSON that is written a piece at a time, so that neither a file nor a long history is ever in memory whole.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { KB } from '../../shared/limits.ts';
import type { FileRef, FileSource } from '../model/files.ts';
import { countGarbage } from '../../shared/garbage.ts';

/** A file among the pieces stands for its base64. The pieces can be read any number of times. */
export type JsonText = string | Iterable<string | FileRef>;

/** V8 keeps a much longer string among its large objects, where one that is in use at a collection stays until a full one. */
const CHUNK_CHARACTERS = 64 * KB;
const CHUNK_FILE_BYTES = (CHUNK_CHARACTERS / 4) * 3;

export const piecesOf = (text: JsonText): Iterable<string | FileRef> =>
  typeof text === 'string' ? [text] : text;

export function concat(...texts: JsonText[]): JsonText {
  // Unlike `join`, adding strings copies nothing.
  if (texts.every((text) => typeof text === 'string')) return texts.reduce((whole, text) => whole + text, '');
  return {
    *[Symbol.iterator]() {
      for (const text of texts) yield* piecesOf(text);
    },
  };
}

/** The items of an array are written now, and those of any other iterable only as the text is read. */
export function arrayOf<Item>(items: Iterable<Item>, write: (item: Item) => JsonText): JsonText {
  if (Array.isArray(items))
    return concat('[', ...items.flatMap((item: Item, at) => [at === 0 ? '' : ',', write(item)]), ']');
  return {
    *[Symbol.iterator]() {
      let separator = '';
      yield '[';
      for (const item of items) {
        yield separator;
        yield* piecesOf(write(item));
        separator = ',';
      }
      yield ']';
    },
  };
}

/** Adds members to an object that is already JSON, leaving out those that are undefined. */
export function withMembers(object: string, members: Record<string, JsonText | undefined>): JsonText {
  const texts: JsonText[] = [object.slice(0, -1)];
  for (const [name, value] of Object.entries(members))
    if (value !== undefined)
      texts.push(`${object === '{}' && texts.length === 1 ? '' : ','}"${name}":`, value);
  return concat(...texts, '}');
}

export const base64String = ({ file, size }: FileRef): JsonText => ['"', { file, size }, '"'];

export function bytesIn(piece: string | FileRef): number {
  return typeof piece === 'string' ? Buffer.byteLength(piece) : 4 * Math.ceil(piece.size / 3);
}

/** Reads no file, and stops counting once it has passed `most`. */
export function byteLengthOf(text: JsonText, most: number): number {
  let bytes = 0;
  for (const piece of piecesOf(text)) if ((bytes += bytesIn(piece)) > most) break;
  return bytes;
}

/** The whole text at once, for one that is known to be small or whose files are left out. */
export function wholeText(text: JsonText, base64Of: (file: FileRef) => string): string {
  let whole = '';
  for (const piece of piecesOf(text)) whole += typeof piece === 'string' ? piece : base64Of(piece);
  return whole;
}

/** Yields the text in chunks, reading each only when it is asked for, and lets other work run between them. */
export async function* encode(text: JsonText, files: FileSource): AsyncGenerator<string> {
  let chunk = '';
  for (const piece of piecesOf(text)) {
    if (typeof piece === 'string') chunk += piece;
    else
      for await (const bytes of files.read(piece)) {
        if (chunk !== '') yield chunk;
        chunk = '';
        for (let at = 0; at < bytes.length; at += CHUNK_FILE_BYTES)
          yield bytes.toString('base64', at, at + CHUNK_FILE_BYTES);
      }
    if (chunk.length < CHUNK_CHARACTERS) continue;
    countGarbage(chunk.length);
    yield chunk;
    chunk = '';
    await yieldToEventLoop();
  }
  if (chunk !== '') yield chunk;
}
