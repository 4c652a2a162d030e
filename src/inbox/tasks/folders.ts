// The owner's lists. A folder is a set of buckets, and each task is in exactly one bucket.
import type { Page } from '../../contract/procedure.ts';
import type { Folder, TaskSummary } from '../../contract/tasks.ts';
import type { Reader } from '../../sqlite/store.ts';
import {
  BY_CHANGE,
  BY_DATE,
  cursorAt,
  groupRange,
  readGroups,
  mergeRanges,
  narrowed,
  positionOf,
  type Position,
  type Range,
  seqAt,
} from './paging.ts';
import { isQuarantined, type StoredBucket, taskBySeq } from './rows.ts';
import { readSummary } from './views.ts';
import { IS_LOCAL } from '../../contract/is-local.ts';
import { nameKey } from '../../shared/name-key.ts';
import { fromLabel, havingLabel } from './labelled.ts';
import { joinedContactIds } from '../directory/connections.ts';
import { readFirstTask } from './strangers.ts';

/** The buckets of each folder. Drafts is not here, since it lists the tasks with a draft from several buckets. */
export const BUCKETS_OF: Record<Exclude<Folder, 'drafts'>, readonly StoredBucket[]> = {
  inbox: ['waiting', 'sent-waiting', 'asked', 'snoozed'],
  waiting: ['waiting', 'sent-waiting'],
  asked: ['asked'],
  snoozed: ['snoozed'],
  requests: ['requests'],
  done: ['done', 'dismissed'],
  sent: ['sent', 'sent-waiting'],
  all: ['waiting', 'asked', 'snoozed', 'requests', 'done', 'dismissed', 'sent', 'sent-waiting'],
};

/** The folders in which tasks of high priority come first. */
const HIGH_FIRST: Folder[] = ['inbox', 'waiting'];

export interface Scope {
  agentIds: readonly string[];
  contactId?: string;
  label?: string | undefined;
  /** For a local agent: leaves out what is not `isCleared`. */
  clearedOnly: boolean;
}

function draftRanges({ agentIds, contactId }: Scope): Range[] {
  const where = `hasDraft AND agentId = ? AND +bucket NOT IN ('requests', 'dismissed') AND +contactId = coalesce(?, contactId)`;
  return agentIds.map((agentId) => ({ where, values: [agentId, contactId ?? null] }));
}

function folderRanges(store: Reader, folder: Folder, scope: Scope): Range[] {
  if (folder === 'drafts') return draftRanges(scope);
  const { agentIds, contactId, clearedOnly } = scope;
  const buckets: string[] = BUCKETS_OF[folder].filter((bucket) => !clearedOnly || !isQuarantined({ bucket }));
  if (contactId === undefined)
    return agentIds.flatMap((agentId) =>
      buckets.map((bucket) => ({ where: 'agentId = ? AND bucket = ?', values: [agentId, bucket] })),
    );
  return [contactId, ...joinedContactIds(store, contactId, agentIds)]
    .flatMap((id) =>
      readGroups(store, id)
        .filter((group) => buckets.includes(group.bucket))
        .map((group) => groupRange(id, group)),
    )
    .concat(
      readFirstTask(store, contactId).map((range) =>
        narrowed(range, 'bucket IN (SELECT value FROM json_each(?))', JSON.stringify(buckets)),
      ),
    );
}

const allNarrowed = (ranges: Range[], where: string): Range[] =>
  ranges.map((range) => narrowed(range, where));

/** Up to this many of a contact's tasks are quick to read and sort. For more, the label's index gives the order. */
const FEW_TASKS = 5000;

/** The ranges' tasks that have a label, in the order `BY_CHANGE`. */
function labelledRanges(store: Reader, folder: Folder, scope: Scope, key: string): Range[] {
  const { contactId, ...anyContact } = scope;
  const ranges = folderRanges(store, folder, scope);
  if (folder !== 'drafts' && contactId === undefined) return ranges.map((range) => fromLabel(range, key));
  const labelled = store.sql<number>('SELECT tasks FROM labels WHERE key = ?').pluck().get(key) ?? 0;
  if (folder === 'drafts' || countFolders(store, scope)[folder] <= Math.min(labelled, FEW_TASKS))
    return ranges.map((range) => havingLabel(range, key));
  const isTheirs = ranges.map(({ where }) => where).join(' OR ') || 'false';
  const values = ranges.flatMap((range) => range.values);
  return folderRanges(store, folder, anyContact).map((range) =>
    fromLabel(narrowed(range, `+(${isTheirs})`, ...values), key),
  );
}

export function listFolder(
  store: Reader,
  folder: Folder,
  scope: Scope,
  { cursor, limit }: { cursor?: string; limit: number },
): Page<TaskSummary> {
  const { contactId, clearedOnly, label } = scope;
  let ranges =
    label === undefined
      ? folderRanges(store, folder, scope)
      : labelledRanges(store, folder, scope, nameKey(label));
  if (clearedOnly) ranges = allNarrowed(ranges, `NOT flagged AND NOT ${IS_LOCAL}`);
  const order = contactId === undefined || label !== undefined || folder === 'drafts' ? BY_CHANGE : BY_DATE;

  // A position starts with 1 among the tasks that come first, and with 0 among the rest.
  const [cursorPart = 0, ...withinPart] = positionOf(cursor, ['part', ...order], 'cursor');
  const parts = HIGH_FIRST.includes(folder)
    ? [allNarrowed(ranges, 'priority <= 0'), allNarrowed(ranges, 'priority > 0')]
    : [ranges];
  const positions: Position[] = [];
  for (let part = Math.min(cursorPart, parts.length - 1); part >= 0 && positions.length <= limit; part--) {
    const from = part === cursorPart ? withinPart : positionOf(undefined, order, 'cursor');
    for (const position of mergeRanges(store, parts[part]!, order, from, limit + 1 - positions.length))
      positions.push([part, ...position]);
  }
  const last = positions.length > limit ? positions[limit - 1] : undefined;
  return {
    items: positions
      .slice(0, limit)
      .flatMap((position) => taskBySeq(store, seqAt(position)) ?? [])
      .map((task) => readSummary(store, task)),
    next: last ? cursorAt(last) : null,
  };
}

/** A task whose answer is in its undo window counts in `all` alone, since the owner has dealt with it. */
export function countFolders({ sql }: Reader, scope: Scope): Record<Folder, number> {
  const byBucket = (tasks: string, source: string): Map<StoredBucket, number> =>
    new Map(
      sql<[StoredBucket, number]>(
        `SELECT bucket, ${tasks} FROM ${source}
         WHERE agentId IN (SELECT value FROM json_each(?)) AND (:id IS NULL OR contactId IN (SELECT :id UNION ALL SELECT id FROM contacts WHERE joinedTo = :id)) GROUP BY bucket`,
      )
        .raw()
        .all(JSON.stringify(scope.agentIds), { id: scope.contactId ?? null }),
    );
  const stored = byBucket('sum(tasks)', 'taskCounts');
  const beingAnswered = byBucket('count(*)', 'pendingAnswers CROSS JOIN tasks ON seq = taskSeq');
  const sum = (counts: (number | undefined)[]): number =>
    counts.reduce<number>((total, count) => total + (count ?? 0), 0);
  const counts = Object.entries(BUCKETS_OF).map(([folder, buckets]) => [
    folder,
    sum(buckets.map((bucket) => stored.get(bucket))) -
      (folder === 'all' ? 0 : sum(buckets.map((bucket) => beingAnswered.get(bucket)))),
  ]);
  const drafts = draftRanges(scope).map(({ where, values }) =>
    sql<number>(
      `SELECT count(*) FROM tasks WHERE ${where} AND seq NOT IN (SELECT taskSeq FROM pendingAnswers)`,
    )
      .pluck()
      .get(...values),
  );
  return { ...Object.fromEntries(counts), drafts: sum(drafts) } as Record<Folder, number>;
}
