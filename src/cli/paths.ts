import { rmSync, statSync } from 'node:fs';
import { open, rename, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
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

/** Writes a file whole or not at all, even if Ctrl-C ends the command. */
export async function writePieces(
  path: string,
  pieces: AsyncIterable<string | Buffer>,
  { overwrite = false, mode }: { overwrite?: boolean; mode?: number } = {},
): Promise<void> {
  const written = overwrite ? join(dirname(path), `.${crypto.randomUUID()}.part`) : path;
  const file = await open(written, 'wx', mode).catch((error: unknown) =>
    Promise.reject(writeFailure(path, error)),
  );
  function cancel(signal: NodeJS.Signals): void {
    rmSync(written, { force: true });
    process.kill(process.pid, signal);
  }
  process.once('SIGINT', cancel).once('SIGTERM', cancel);
  try {
    await writeFile(file, pieces).finally(() => file.close());
    if (overwrite) await rename(written, path);
  } catch (error) {
    rmSync(written, { force: true });
    throw error instanceof IntrayError ? error : writeFailure(path, error);
  } finally {
    process.off('SIGINT', cancel).off('SIGTERM', cancel);
  }
}

function writeFailure(path: string, error: unknown): IntrayError {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'EEXIST') return new IntrayError('conflict', `${path} exists. Give the name of a new file.`);
  if (code === 'ENOENT') return new IntrayError('invalid_params', `There is no folder ${dirname(path)}.`);
  return new IntrayError('invalid_params', `${path} could not be written (${messageOf(error)}).`);
}
