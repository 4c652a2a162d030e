import type { Seen, TaskSummary } from '../../contract/tasks.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Row } from './view.ts';

/** The `seen` of a decision about these tasks, as they were drawn. */
function seenOf(tasks: Pick<TaskSummary, 'id' | 'version'>[]): Seen {
  return Object.fromEntries(tasks.map(({ id, version }) => [id, version]));
}

/** Names every task of these rows, with the version that was drawn. */
export function tasksOf(rows: Omit<Row, 'id'>[]): { ids: string[]; seen: Seen } {
  return {
    ids: rows.flatMap((row) => row.ids).slice(0, LIMITS.bulkTasks),
    seen: Object.fromEntries(rows.flatMap((row) => Object.entries({ ...row.seen, ...seenOf([row.task]) }))),
  };
}
