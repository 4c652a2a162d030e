// Where the owner's notes for responders are kept, and which files there count as notes.
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';

/** Hidden files, and those that editors and file managers leave beside the owner's own. */
const NOT_A_NOTE = /^\.|^~\$|~$|^#.*#$|\.(?:bak|swp|tmp)$|^(?:thumbs\.db|desktop\.ini|icon\r)$/i;

/** It is named by the agent's id, since a slug can pass to another agent. */
export const notesFolder = (home: string, agentId: string): string => join(home, 'notes', agentId);

export const isMissing = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === 'ENOENT';

/** Yields each note's path inside the folder, in a fixed order. Links are followed, and a broken one is yielded too. */
export async function* noteNames(folder: string, visited = new Set<string>()): AsyncGenerator<string> {
  const real = await realpath(folder).catch((error: unknown) =>
    isMissing(error) ? undefined : Promise.reject(error),
  );
  if (real === undefined || visited.has(real)) return;
  visited.add(real);
  for (const name of (await readdir(folder)).toSorted()) {
    if (NOT_A_NOTE.test(name)) continue;
    const path = join(folder, name);
    if (!(await stat(path).catch(() => undefined))?.isDirectory()) yield name;
    else for await (const inner of noteNames(path, visited)) yield `${name}/${inner}`;
  }
}
