import { statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, IntrayError } from '../shared/errors.ts';

/** Resolves a path that may be in quotes (Windows' "Copy as path"), a `file:` URL, or start with an unexpanded `~`. */
export function pathFrom(rawInput: string): string {
  const bare = rawInput.trim().replace(/^(["'])(.*)\1$/, '$2');
  if (bare === '') throw new IntrayError('invalid_params', 'The path is empty.');
  if (/^file:\/\//i.test(bare)) return fileURLToPath(bare);
  return resolve(bare.replace(/^~(?=$|[\\/])/, () => homedir()));
}

export function isFolder(rawInput: string): boolean {
  return (
    /[\\/]["']?\s*$/.test(rawInput) ||
    Boolean(statSync(pathFrom(rawInput), { throwIfNoEntry: false })?.isDirectory())
  );
}

export function writeTo(
  path: string,
  content: string | Buffer,
  options: { flag: 'w' | 'wx'; mode?: number },
): void {
  try {
    writeFileSync(path, content, options);
  } catch (error) {
    throw writeFailure(path, error);
  }
}

export function writeFailure(path: string, error: unknown): IntrayError {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'EEXIST') return new IntrayError('conflict', `${path} exists. Give the name of a new file.`);
  if (code === 'ENOENT') return new IntrayError('invalid_params', `There is no folder ${dirname(path)}.`);
  return new IntrayError('invalid_params', `${path} could not be written (${messageOf(error)}).`);
}
