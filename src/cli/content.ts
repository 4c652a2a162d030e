// Builds a message's content from a command's options, and saves a task's files.
import { createReadStream, statSync } from 'node:fs';
import { basename } from 'node:path';
import { formatBytes, LIMITS } from '../shared/limits.ts';
import { readJson } from '../shared/json.ts';
import { messageOf, IntrayError } from '../shared/errors.ts';
import type { Attachment, Content } from '../contract/tasks.ts';
import type { Json } from '../a2a/model/a2a-types.ts';
import { isFolder, pathFrom, writePieces } from './paths.ts';
import { showProgress, showShare } from './terminal.ts';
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

async function* withProgress(
  doing: string,
  pieces: AsyncIterable<Buffer>,
  size: number,
): AsyncGenerator<Buffer> {
  let done = 0;
  for await (const piece of pieces) {
    showShare(doing, (done += piece.length), size);
    yield piece;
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
  for (const path of paths) {
    const name = basename(path);
    const pieces = withProgress(`Attaching ${name}`, createReadStream(path), sizeOf(path));
    files.push({ name, ...(await upload(pieces).finally(() => showProgress(null))) });
  }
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
    await writePieces(path, withProgress('Saving', bytes, size));
    return { name, mediaType, path, size };
  } finally {
    showProgress(null);
    bytes.destroy();
  }
}
