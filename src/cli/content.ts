// Builds a message's content from a command's options.
import { createReadStream, statSync } from 'node:fs';
import { basename } from 'node:path';
import { formatBytes, LIMITS } from '../shared/limits.ts';
import { IntrayError } from '../shared/errors.ts';
import type { Attachment, Content } from '../contract/tasks.ts';
import { pathFrom } from './paths.ts';
import { showProgress, showingShare } from './terminal.ts';
import { textOrInput } from './text.ts';
import type { Transfers } from './client.ts';
import { parseJson } from './values.ts';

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
    const pieces = showingShare(`Attaching ${name}`, createReadStream(path), sizeOf(path));
    files.push({ name, ...(await upload(pieces).finally(() => showProgress(null))) });
  }
  return { text, files, links: options.link, data };
}
