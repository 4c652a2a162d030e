import { rmSync } from 'node:fs';
import { open, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { IntrayError, messageOf } from '../shared/errors.ts';
import type { Download } from './client.ts';
import { isFolder, pathFrom } from './paths.ts';
import { showingShare, showProgress } from './terminal.ts';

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
    await writePieces(path, showingShare('Saving', bytes, size));
    return { name, mediaType, path, size };
  } finally {
    showProgress(null);
    bytes.destroy();
  }
}
