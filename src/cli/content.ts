// Builds a message's content from a command's options, and saves a task's files.
import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { formatBytes, LIMITS } from '../shared/limits.ts';
import { messageOf, IntrayError } from '../shared/errors.ts';
import type { Attachment, Content, StoredFile } from '../contract/tasks.ts';
import type { Json } from '../a2a/model/a2a-types.ts';
import { isFolder, pathFrom, writeTo } from './paths.ts';
import { textOrInput } from './text.ts';

/** The options of every command that writes a message. */
export const contentOptions = {
  text: { value: 'TEXT', help: 'the text, or - to read it from standard input' },
  file: { value: 'PATH', many: true, help: 'a file to attach; may be repeated' },
  link: { value: 'URL', many: true, help: 'a file on the web, sent as its address; may be repeated' },
  data: { value: 'JSON', help: 'structured data to attach' },
} as const;

function sizeOf(path: string): number {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) return stats.size;
  throw new IntrayError(
    'invalid_params',
    `--file: ${path} ${stats ? 'is not a plain file' : 'does not exist'}.`,
  );
}

function readFiles(rawPaths: string[]): Attachment[] {
  const paths = rawPaths.map(pathFrom);
  const bytes = paths.reduce((sum, path) => sum + sizeOf(path), 0);
  if (bytes > LIMITS.attachmentBytes)
    throw new IntrayError(
      'too_large',
      `--file: that is ${formatBytes(bytes)}, and one message takes ${formatBytes(LIMITS.attachmentBytes)} of files.`,
    );
  return paths.map((path) => ({ name: basename(path), base64: readFileSync(path, 'base64') }));
}

export function parseJson(flag: string, rawInput: string): Json {
  try {
    // `"$(cat FILE)"` brings the file's byte order mark with it.
    return JSON.parse(rawInput.trim()) as Json;
  } catch (error) {
    throw new IntrayError(
      'invalid_params',
      `${flag} is not JSON: ${messageOf(error)}\nFor JSON in a file, write ${flag} "$(cat FILE)".`,
    );
  }
}

export async function readContent(options: {
  text?: string;
  file: string[];
  link: string[];
  data?: string;
}): Promise<Content> {
  return {
    files: readFiles(options.file),
    links: options.link,
    data: options.data === undefined ? undefined : parseJson('--data', options.data),
    text: await textOrInput(options.text ?? ''),
  };
}

/** Saves a task's file, and never overwrites an existing one. */
export function saveFile(
  { base64, ...details }: StoredFile,
  rawPath: string,
): Omit<StoredFile, 'base64'> & { path: string; size: number } {
  const path = pathFrom(rawPath);
  // The sender's file name is never used, since a shell or an editor runs files with certain names.
  if (isFolder(rawPath))
    throw new IntrayError('invalid_params', `${path} is a folder. Add a name for the file.`);
  const bytes = Buffer.from(base64, 'base64');
  writeTo(path, bytes, { flag: 'wx' });
  return { ...details, path, size: bytes.length };
}
