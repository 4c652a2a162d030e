// Checks the path that a backup or export is to be written to.
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { SERVICE_FILE } from '../../contract/service-file.ts';
import { IntrayError } from '../../shared/errors.ts';
import { explainWriteFault, writeAtomically } from '../../shared/write-atomically.ts';
import { DATABASE_FILE } from '../core/folder.ts';

export interface Destination {
  path: string;
  overwrite: boolean;
}

/** Returns the path with symbolic links resolved, or throws if it may not be written. */
async function resolveDestination(home: string, { path, overwrite }: Destination): Promise<string> {
  const invalid = (message: string): IntrayError =>
    new IntrayError('invalid_params', message, { field: 'path' });
  if (!isAbsolute(path)) throw invalid(`Give the whole path of the file, not ${path}.`);
  const folder = await realpath(dirname(path));
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) throw invalid(`${path} is not a plain file. Give a file's name.`);
  const real = existing ? await realpath(path) : join(folder, basename(path));

  const name = basename(real).toLowerCase();
  const isOurs = name.startsWith(DATABASE_FILE) || name === SERVICE_FILE || name === 'lock';
  if (isOurs && dirname(real) === (await realpath(home)))
    throw invalid(`${path} is one of Intray's own files. Choose another place.`);
  if (existing && !overwrite)
    throw new IntrayError('conflict', `${path} exists. Choose another name.`, {
      hint: 'Or add --overwrite.',
      field: 'path',
    });
  return real;
}

export async function writeToDestination<Result>(
  home: string,
  destination: Destination,
  write: (partialPath: string) => Promise<Result>,
): Promise<Result> {
  const path = await resolveDestination(home, destination).catch((error: unknown) => {
    throw explainWriteFault(error, destination.path);
  });
  return writeAtomically(path, async (partialPath) => {
    const result = await write(partialPath);
    // Another file may have taken the name meanwhile.
    await resolveDestination(home, destination);
    return result;
  });
}
