import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DATABASE_FILE } from '../db/folder.ts';

// Inside the data folder: private to the user, and on the disk that a restored inbox must be renamed within.
const folderIn = (home: string): string => join(home, 'unfinished');

/** Removes the unencrypted copy that a crash in mid-work would leave. */
export const clearWorkspace = (home: string): Promise<void> =>
  rm(folderIn(home), { recursive: true, force: true, maxRetries: 5 });

/** Lends `work` a path for a copy of the inbox. Call it with the data folder locked, and one at a time. */
export async function withCopyPath<Result>(
  home: string,
  work: (path: string) => Promise<Result>,
): Promise<Result> {
  await clearWorkspace(home);
  await mkdir(folderIn(home), { mode: 0o700 });
  try {
    return await work(join(folderIn(home), DATABASE_FILE));
  } finally {
    await clearWorkspace(home);
  }
}
