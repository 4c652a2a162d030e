// Checks the path that a backup or export is to be written to, and writes the file atomically.
import { randomBytes } from 'node:crypto';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { SERVICE_FILE } from '../../contract/service-file.ts';
import { IntrayError } from '../../shared/errors.ts';
import { explainFileFault } from '../../shared/file-faults.ts';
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
  const folder = await realpath(dirname(path)).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? invalid(`There is no folder ${dirname(path)}.`) : error;
  });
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

/** Has `write` make the file under another name first, so that a failure leaves whatever was at `path`. */
export async function writeAtomically<Result>(
  home: string,
  destination: Destination,
  write: (partialPath: string) => Promise<Result>,
): Promise<Result> {
  let partialPath: string | undefined;
  try {
    const folder = dirname(await resolveDestination(home, destination));
    partialPath = join(folder, `intray-${randomBytes(4).toString('hex')}.partial`);
    const result = await write(partialPath);
    await rename(partialPath, await resolveDestination(home, destination));
    return result;
  } catch (error) {
    // Whatever stopped the write may also stop the removal, and the first error is the one to report.
    if (partialPath) await rm(partialPath, { force: true }).catch(() => {});
    throw explainFileFault(error, `${destination.path} could not be written`);
  }
}
