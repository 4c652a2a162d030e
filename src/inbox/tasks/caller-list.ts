// A2A's ListTasks: a caller's list of its own tasks.
import type { TaskQuery } from '../../a2a/backend.ts';
import { LIMITS } from '../../shared/limits.ts';
import { defaultContextId } from '../../a2a/model/new-task.ts';
import type { TaskSnapshot, TaskState } from '../../a2a/model/a2a-types.ts';
import type { Reader } from '../../sqlite/store.ts';
import {
  BY_DATE,
  cursorAt,
  groupRange,
  readGroups,
  mergeRanges,
  narrowed,
  positionOf,
  type Range,
  seqAt,
} from './paging.ts';
import type { Flag } from './rows.ts';
import { readSnapshot } from './snapshots.ts';
import { byteLengthOf } from '../../a2a/codecs/json-text.ts';
import { taskJson } from '../../a2a/codecs/v1.ts';
import { readFirstTask } from './strangers.ts';

export interface CallerPage {
  tasks: TaskSnapshot[];
  nextPageToken: string;
  totalSize: number;
}

/** Rows come as arrays, which cost half as much as objects. */
type ListedRow = [
  seq: number,
  id: string,
  contextId: string,
  state: TaskState,
  updatedAt: number,
  hasFiles: Flag,
  bytes: number,
  replySeq: number | null,
  status: string | null,
  history: string | null,
];

function aggregate({ sql }: Reader, expression: string, { where, values }: Range): number {
  return (
    sql<number | null>(`SELECT ${expression} FROM tasks WHERE ${where}`)
      .pluck()
      .get(...values) ?? 0
  );
}

/** The range's total, `all`, is stored, so this counts only the tasks on the shorter side of `since`. */
function countSince(store: Reader, range: Range, all: number, since: number): number {
  const middle = (aggregate(store, 'min(updatedAt)', range) + aggregate(store, 'max(updatedAt)', range)) / 2;
  return since > middle
    ? aggregate(store, 'count(*)', narrowed(range, 'updatedAt >= ?', since))
    : all - aggregate(store, 'count(*)', narrowed(range, 'updatedAt < ?', since));
}

/** Returns each range that holds matching tasks, with their number. */
function select(
  store: Reader,
  contactId: string,
  { contextId, state, changedSince }: TaskQuery,
): [Range, number][] {
  const recent = (range: Range): Range =>
    changedSince === undefined ? range : narrowed(range, 'updatedAt >= ?', changedSince);
  const counted = (range: Range): [Range, number] => {
    const matching = recent(state === undefined ? range : narrowed(range, '+state = ?', state));
    return [matching, aggregate(store, 'count(*)', matching)];
  };
  const first = readFirstTask(store, contactId);
  if (contextId === undefined)
    return readGroups(store, contactId)
      .filter((group) => (state ?? group.state) === group.state)
      .map((group): [Range, number] => {
        const range = groupRange(contactId, group);
        return [
          recent(range),
          changedSince === undefined ? group.tasks : countSince(store, range, group.tasks, changedSince),
        ];
      })
      .concat(first.map(counted));
  const values = [contactId, contextId];
  return [
    { where: 'contactId = ? AND contextId = ? AND namedContext', values },
    {
      where: '+contactId = ? AND contextId = ? AND NOT namedContext AND id = ?',
      values: [...values, defaultContextId(contextId)],
    },
    ...first.map((range) => narrowed(range, 'contextId = ?', contextId)),
  ].map(counted);
}

export function listForCaller(store: Reader, contactId: string, query: TaskQuery): CallerPage {
  const selected = select(store, contactId, query);
  const ranges = selected.map(([range]) => range);
  const totalSize = selected.reduce((sum, [, tasks]) => sum + tasks, 0);
  const from = positionOf(query.pageToken, BY_DATE, 'pageToken');
  const positions = mergeRanges(store, ranges, BY_DATE, from, query.pageSize + 1);
  const rows = store
    .sql<ListedRow>(
      `SELECT seq, tasks.id, contextId, state, updatedAt, hasFiles, bytes, replySeq, status,
         CASE WHEN bytes > ? THEN NULL
           WHEN messages = 1 THEN (SELECT message FROM entries WHERE taskSeq = tasks.seq ORDER BY seq)
           ELSE (SELECT group_concat(message ORDER BY seq) FROM entries WHERE taskSeq = tasks.seq) END
       FROM json_each(?) CROSS JOIN tasks ON seq = value`,
    )
    .raw()
    .all(
      query.historyLength === undefined ? LIMITS.listedHistoryBytes : -1,
      JSON.stringify(positions.slice(0, query.pageSize).map(seqAt)),
    );

  const tasks: TaskSnapshot[] = [];
  let room: number = LIMITS.pageBytes;
  for (const [seq, id, contextId, state, updatedAt, hasFiles, bytes, replySeq, status, history] of rows) {
    const snapshot = readSnapshot(
      store,
      { seq, id, contextId, state, updatedAt, hasFiles, bytes, replySeq, status },
      {
        artifacts: query.includeArtifacts,
        historyLength: history === null ? (query.historyLength ?? 0) : undefined,
        history: history ?? undefined,
      },
    );
    tasks.push(snapshot);
    room -= snapshot.rest ? byteLengthOf(taskJson(snapshot), room) : snapshot.json.length;
    if (room <= 0) break;
  }
  const last = positions.length > tasks.length ? positions[tasks.length - 1] : undefined;
  return { tasks, nextPageToken: last ? cursorAt(last) : '', totalSize };
}
