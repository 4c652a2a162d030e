// Keeps tasks in the order in which they changed, by counting each time that the clock is found to have gone back.
import type { Reader } from '../../sqlite/store.ts';
import type { TaskRow } from './rows.ts';

export type Stamp = Pick<TaskRow, 'setBacks' | 'updatedAt'>;

export const EARLIEST: Stamp = { setBacks: 0, updatedAt: 0 };

export const byChangeOrder = (a: Stamp, b: Stamp): number =>
  a.setBacks - b.setBacks || a.updatedAt - b.updatedAt;

/** The tasks of `:agentId` in `:bucket`. Naming each value of `setBacks` lets the index find them by `updatedAt`. */
export const IN_BUCKET_BY_TIME = `agentId = :agentId AND bucket = :bucket AND setBacks IN (
  WITH RECURSIVE used (n) AS (SELECT -1 UNION ALL
    SELECT (SELECT min(setBacks) FROM tasks WHERE agentId = :agentId AND bucket = :bucket AND setBacks > n)
    FROM used WHERE n NOT NULL)
  SELECT n FROM used)`;

function readLatest({ sql }: Reader): Stamp {
  const latest = sql<Stamp>(
    `SELECT setBacks, updatedAt FROM (SELECT DISTINCT agentId, bucket FROM taskCounts) AS list CROSS JOIN tasks
       ON seq = (SELECT seq FROM tasks WHERE agentId = list.agentId AND bucket = list.bucket
         ORDER BY setBacks DESC, updatedAt DESC)
     ORDER BY setBacks DESC, updatedAt DESC`,
  );
  return latest.get() ?? { ...EARLIEST };
}

/** Returns the function that gives the `setBacks` of a change that is dated `at`. */
export function createSetBackCounter(store: Reader): (at: number, isRecovered?: boolean) => number {
  const latest = readLatest(store);
  return (at, isRecovered) => {
    // A recovered change is old, and takes its place by its date.
    if (isRecovered && at < latest.updatedAt) return latest.setBacks;
    if (at < latest.updatedAt) latest.setBacks += 1;
    latest.updatedAt = at;
    return latest.setBacks;
  };
}
