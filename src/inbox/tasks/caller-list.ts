import type { TaskQuery } from '../../a2a/backend.ts';
import { LIMITS } from '../../contract/limits.ts';
import { mirrorId } from '../../contract/new-task.ts';
import type { TaskSnapshot } from '../../contract/wire.ts';
import type { Store } from '../db/store.ts';
import { cursorAt, groupRange, groupsOf, mergeRanges, positionOf, type Range } from './paging.ts';
import { snapshotOf, type WireRow } from './snapshots.ts';

export interface CallerPage {
  tasks: TaskSnapshot[];
  nextPageToken: string;
  totalSize: number;
}

const narrowed = (range: Range, where: string, value: unknown): Range => ({
  where: `${range.where} AND ${where}`,
  values: [...range.values, value],
});

function select(
  store: Store,
  contactId: string,
  { contextId, state, changedSince }: TaskQuery,
): [Range[], number] {
  const groups = groupsOf(store, contactId).filter((group) => (state ?? group.state) === group.state);
  let ranges = groups.map((group) => groupRange(contactId, group));
  if (contextId === undefined && changedSince === undefined)
    return [ranges, groups.reduce((sum, group) => sum + group.tasks, 0)];
  if (contextId !== undefined) {
    const values = [contactId, contextId];
    ranges = [
      { where: 'contactId = ? AND contextId = ? AND namedContext', values },
      {
        where: '+contactId = ? AND contextId = ? AND NOT namedContext AND id = ?',
        values: [...values, mirrorId(contextId)],
      },
    ];
    if (state !== undefined) ranges = ranges.map((range) => narrowed(range, '+state = ?', state));
  }
  if (changedSince !== undefined)
    ranges = ranges.map((range) => narrowed(range, 'updatedAt >= ?', changedSince));
  const count = ({ where, values }: Range): number =>
    store
      .sql<number>(`SELECT count(*) FROM tasks WHERE ${where}`)
      .pluck()
      .get(...values) ?? 0;
  return [ranges, ranges.reduce((sum, range) => sum + count(range), 0)];
}

/** ListTasks. */
export function listForCaller(store: Store, contactId: string, query: TaskQuery): CallerPage {
  const [ranges, totalSize] = select(store, contactId, query);
  const positions = mergeRanges(store, ranges, positionOf(query.pageToken, 'pageToken'), query.pageSize + 1);
  const rows = store
    .sql<WireRow & { history: string | null }>(
      `SELECT seq, tasks.id, contextId, state, updatedAt, hasFiles, replySeq, status,
         iif(bytes <= ?, (SELECT group_concat(message ORDER BY seq) FROM entries WHERE taskSeq = tasks.seq)) AS history
       FROM json_each(?) CROSS JOIN tasks ON seq = value`,
    )
    .all(
      query.historyLength === undefined ? LIMITS.listedHistoryBytes : -1,
      JSON.stringify(positions.slice(0, query.pageSize).map(([, seq]) => seq)),
    );

  const tasks: TaskSnapshot[] = [];
  let room: number = LIMITS.pageBytes;
  for (const row of rows) {
    const snapshot = snapshotOf(store, row, {
      artifacts: query.includeArtifacts,
      ...(row.history === null ? { historyLength: query.historyLength ?? 0 } : { history: row.history }),
    });
    tasks.push(snapshot);
    room -= snapshot.json.length;
    if (room <= 0) break;
  }
  const last = positions.length > tasks.length ? positions[tasks.length - 1] : undefined;
  return { tasks, nextPageToken: last ? cursorAt(last) : '', totalSize };
}
