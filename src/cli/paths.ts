import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { IntrayError } from '../shared/errors.ts';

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
