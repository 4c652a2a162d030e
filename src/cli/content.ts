import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { formatBytes, LIMITS } from '../contract/limits.ts';
import { messageOf, Refusal } from '../contract/refusal.ts';
import type { Attachment, Content, StoredFile } from '../contract/tasks.ts';
import type { Json } from '../contract/wire.ts';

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
  throw new Refusal('invalid_params', `--file: ${path} ${stats ? 'is not a plain file' : 'does not exist'}.`);
}

function readFiles(paths: string[]): Attachment[] {
  const bytes = paths.reduce((sum, path) => sum + sizeOf(path), 0);
  if (bytes > LIMITS.attachmentBytes)
    throw new Refusal(
      'too_large',
      `--file: that is ${formatBytes(bytes)}, and one message takes ${formatBytes(LIMITS.attachmentBytes)} of files.`,
    );
  return paths.map((path) => ({ name: basename(path), base64: readFileSync(path, 'base64') }));
}

export function parseJson(flag: string, typed: string): Json {
  try {
    return JSON.parse(typed) as Json;
  } catch (error) {
    throw new Refusal('invalid_params', `${flag} is not JSON: ${messageOf(error)}`);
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
    text: options.text === '-' ? (await readText(process.stdin)).trimEnd() : (options.text ?? ''),
  };
}

/** Never overwrites. */
export function saveFile(
  { base64, ...details }: StoredFile,
  typedPath: string,
): Omit<StoredFile, 'base64'> & { path: string; size: number } {
  const path = resolve(typedPath);
  const bytes = Buffer.from(base64, 'base64');
  try {
    writeFileSync(path, bytes, { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    throw new Refusal('conflict', `${path} exists. Give the name of a new file.`);
  }
  return { ...details, path, size: bytes.length };
}
