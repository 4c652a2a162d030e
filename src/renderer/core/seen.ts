import type { Seen } from '../../contract/tasks.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Row } from './view.ts';

/** The version of each task of these rows, as it was drawn. */
export function seenOf(...rows: Pick<Row, 'task' | 'seen'>[]): Seen {
  return Object.fromEntries(
    rows.flatMap(({ task, seen }) => Object.entries({ ...seen, [task.id]: task.version })),
  );
}

/** Names the tasks of these rows, as many as one action takes. */
export function tasksOf(rows: Omit<Row, 'id'>[]): { ids: string[]; seen: Seen } {
  return { ids: rows.flatMap((row) => row.ids).slice(0, LIMITS.bulkTasks), seen: seenOf(...rows) };
}
