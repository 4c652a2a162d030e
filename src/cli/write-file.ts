import { lstatSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { IntrayError, messageOf } from '../shared/errors.ts';
import { writeAtomically } from '../shared/write-atomically.ts';
import type { Download } from './client.ts';
import { isFolder, pathFrom } from './paths.ts';
import { showingShare, showProgress } from './terminal.ts';

/** Writes a file whole or not at all, even if Ctrl-C ends the command. */
export async function writePieces(
  path: string,
  pieces: AsyncIterable<string | Buffer>,
  { overwrite = false, mode }: { overwrite?: boolean; mode?: number } = {},
): Promise<void> {
  function requireNewName(): void {
    if (!overwrite && lstatSync(path, { throwIfNoEntry: false }))
      throw new IntrayError('conflict', `${path} exists. Give the name of a new file.`);
  }
  async function write(partialPath: string): Promise<void> {
    function cancel(signal: NodeJS.Signals): void {
      rmSync(partialPath, { force: true });
      process.kill(process.pid, signal);
    }
    requireNewName();
    process.once('SIGINT', cancel).once('SIGTERM', cancel);
    await writeFile(partialPath, pieces, { flag: 'wx', mode }).finally(() =>
      process.off('SIGINT', cancel).off('SIGTERM', cancel),
    );
    // Another file may have taken the name meanwhile.
    requireNewName();
  }
  await writeAtomically(path, write).catch((error: unknown) => {
    throw error instanceof IntrayError
      ? error
      : new IntrayError('invalid_params', `${path} could not be written (${messageOf(error)}).`);
  });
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
