import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { IntrayError } from './errors.ts';
import { explainFileFault } from './file-faults.ts';

/** Has `write` make the file under another name first, so that a failure or a crash leaves whatever was at `path`. */
export async function writeAtomically<Result>(
  path: string,
  write: (partialPath: string) => Promise<Result>,
): Promise<Result> {
  // The name is not hidden, so that the owner can find and delete what a crash leaves.
  const partialPath = join(dirname(path), `intray-${randomBytes(4).toString('hex')}.partial`);
  try {
    const result = await write(partialPath);
    await rename(partialPath, path);
    return result;
  } catch (error) {
    // Whatever stopped the write may also stop the removal, and the first error is the one to report.
    await rm(partialPath, { force: true }).catch(() => {});
    throw explainWriteFault(error, path);
  }
}

export function explainWriteFault(error: unknown, path: string): unknown {
  return (error as NodeJS.ErrnoException).code === 'ENOENT' && !existsSync(dirname(path))
    ? new IntrayError('invalid_params', `There is no folder ${dirname(path)}.`, { field: 'path' })
    : explainFileFault(error, `${path} could not be written`);
}
