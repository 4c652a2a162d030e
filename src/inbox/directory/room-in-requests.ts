import { LIMITS } from '../../shared/limits.ts';
import type { Reader } from '../../sqlite/store.ts';

const NOTHING = { tasks: 0, bytes: 0 };

export function waitingInRequests({ sql }: Reader, contactId: string): typeof NOTHING {
  const query = `SELECT total(tasks) AS tasks, total(bytes) AS bytes FROM taskCounts WHERE contactId = ? AND bucket = 'requests'`;
  return sql<typeof NOTHING>(query).get(contactId) ?? NOTHING;
}

export function isRequestsFull(store: Reader, contactId: string): boolean {
  const { tasks, bytes } = waitingInRequests(store, contactId);
  return tasks >= LIMITS.pendingRequests || bytes >= LIMITS.pendingRequestBytes;
}
