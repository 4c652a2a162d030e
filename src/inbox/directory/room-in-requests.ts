import type { DirectoryContact } from '../../a2a/directory.ts';
import { shareOf } from '../../a2a/model/strangers.ts';
import { sourceTag } from '../../a2a/source.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Reader } from '../../sqlite/store.ts';

const NOTHING = { tasks: 0, bytes: 0 };

export function waitingInRequests({ sql }: Reader, contactId: string): typeof NOTHING {
  const query = `SELECT total(tasks) AS tasks, total(bytes) AS bytes FROM taskCounts WHERE contactId = ? AND bucket = 'requests'`;
  return sql<typeof NOTHING>(query).get(contactId) ?? NOTHING;
}

export type Fullness = Pick<DirectoryContact, 'isRequestsFull' | 'fullSources'>;

/** Held mail is let into Requests whatever is there, so the relay must know whose to refuse. */
export function fullnessOf(store: Reader, contactId: string): Fullness | undefined {
  const { tasks, bytes } = waitingInRequests(store, contactId);
  if (tasks >= LIMITS.pendingRequests || bytes >= LIMITS.pendingRequestBytes) return { isRequestsFull: true };
  const [mostTasks, mostBytes] = [shareOf(LIMITS.pendingRequests), shareOf(LIMITS.pendingRequestBytes)];
  if (tasks < mostTasks && bytes < mostBytes) return undefined;
  const sources = store
    .sql<string>(
      `SELECT source FROM tasks CROSS JOIN strangers ON taskSeq = seq
       WHERE tasks.contactId = ? AND bucket = 'requests' AND source NOT NULL
       GROUP BY source HAVING count(*) >= ? OR total(bytes) >= ?`,
    )
    .pluck()
    .all(contactId, mostTasks, mostBytes);
  return sources.length > 0 ? { fullSources: sources.map(sourceTag) } : undefined;
}
