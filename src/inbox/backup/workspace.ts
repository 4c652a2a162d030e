// The temporary folder for a copy of the inbox during a backup or restore.
import { mkdir, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { MB } from '../../shared/limits.ts';
import { DATABASE_FILE } from '../core/folder.ts';

// It is inside the data folder, so that it is private and a restored inbox can be moved into place by a rename.
const folderIn = (home: string): string => join(home, 'unfinished');

/** Removes the unencrypted copy that a crash in mid-work would leave. */
export const clearWorkspace = (home: string): Promise<void> =>
  rm(folderIn(home), { recursive: true, force: true, maxRetries: 5 });

const FREED_A_STEP = 16 * MB;

/** Truncates in steps, because freeing a gigabyte at once delays the inbox's commits by tenths of a second. */
async function truncateInSteps(path: string): Promise<void> {
  const file = await open(path, 'r+');
  try {
    for (let size = (await file.stat()).size - FREED_A_STEP; size > 0; size -= FREED_A_STEP) {
      await file.truncate(size);
      await file.sync();
    }
  } finally {
    await file.close();
  }
}

/** Lends `work` a path for a copy of the inbox. Call it with the data folder locked, and one at a time. */
export async function withCopyPath<Result>(
  home: string,
  work: (path: string) => Promise<Result>,
): Promise<Result> {
  await clearWorkspace(home);
  await mkdir(folderIn(home), { mode: 0o700 });
  const path = join(folderIn(home), DATABASE_FILE);
  try {
    return await work(path);
  } finally {
    // The copy may never have been made, or have become the inbox.
    await truncateInSteps(path).catch(() => {});
    await clearWorkspace(home);
  }
}
