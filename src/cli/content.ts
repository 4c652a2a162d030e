// Builds a message's content from a command's options, and saves a task's files.
import { createReadStream, statSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { basename } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { formatBytes, LIMITS } from '../shared/limits.ts';
import { readJson } from '../shared/json.ts';
import { messageOf, IntrayError } from '../shared/errors.ts';
import type { Attachment, Content } from '../contract/tasks.ts';
import type { Json } from '../a2a/model/a2a-types.ts';
import { isFolder, pathFrom, writeFailure } from './paths.ts';
import { textOrInput } from './text.ts';
import type { Download, Transfers } from './client.ts';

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

function checkedPaths(rawPaths: string[]): string[] {
  const paths = rawPaths.map(pathFrom);
  const bytes = paths.reduce((sum, path) => sum + sizeOf(path), 0);
  if (bytes > LIMITS.attachmentBytes)
    throw new IntrayError(
      'too_large',
      `--file: that is ${formatBytes(bytes)}, and one message takes ${formatBytes(LIMITS.attachmentBytes)} of files.`,
    );
  return paths;
}

export function parseJson(flag: string, rawInput: string): Json {
  try {
    // `"$(cat FILE)"` brings the file's byte order mark with it.
    return readJson(rawInput.trim()) as Json;
  } catch (error) {
    throw new IntrayError(
      'invalid_params',
      `${flag} is not JSON: ${messageOf(error)}${flag === '--form' ? '' : `\nFor JSON in a file, write ${flag} "$(cat FILE)".`}`,
    );
  }
}

export async function readContent(
  options: {
    text?: string;
    file: string[];
    link: string[];
    data?: string;
  },
  upload: Transfers['upload'],
): Promise<Content> {
  const paths = checkedPaths(options.file);
  const data = options.data === undefined ? undefined : parseJson('--data', options.data);
  const text = await textOrInput(options.text ?? '');
  const files: Attachment[] = [];
  for (const path of paths) files.push({ name: basename(path), ...(await upload(createReadStream(path))) });
  return { text, files, links: options.link, data };
}

/** Saves a task's file whole or not at all, and never overwrites an existing one. */
export async function saveFile(
  { name, mediaType, size, bytes }: Download,
  rawPath: string,
): Promise<{ name: string; mediaType: string; path: string; size: number }> {
  try {
    const path = pathFrom(rawPath);
    // The sender's file name is never used, since a shell or an editor runs files with certain names.
    if (isFolder(rawPath))
      throw new IntrayError('invalid_params', `${path} is a folder. Add a name for the file.`);
    const target = await open(path, 'wx').catch((error: unknown) =>
      Promise.reject(writeFailure(path, error)),
    );
    await pipeline(bytes, target.createWriteStream()).catch(async (error: unknown) => {
      await rm(path, { force: true });
      throw writeFailure(path, error);
    });
    return { name, mediaType, path, size };
  } finally {
    bytes.destroy();
  }
}
