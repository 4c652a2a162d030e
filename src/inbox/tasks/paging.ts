// Keyset paging over tasks, for the owner's lists and for ListTasks.
import { IntrayError } from '../../shared/errors.ts';
import type { Reader } from '../../sqlite/store.ts';

/** A task's sort key in every list: newest change first, ties by `seq`. */
export type Position = [updatedAt: number, seq: number];

/** A condition whose tasks one index returns already in list order. */
export interface Range {
  where: string;
  values: unknown[];
}

export function cursorAt([updatedAt, seq]: Position): string {
  return Buffer.from(`${updatedAt}.${seq}`).toString('base64url');
}

export function positionOf(cursor: string | undefined, field: string): Position {
  if (!cursor) return [Number.MAX_SAFE_INTEGER, 0];
  const match = /^(\d{1,15})\.(\d{1,15})$/.exec(Buffer.from(cursor, 'base64url').toString());
  if (!match)
    throw new IntrayError('invalid_params', `${field} is not one that an earlier page gave.`, { field });
  return [Number(match[1]), Number(match[2])];
}

/** The first `count` positions after `from` across all ranges. Each is read from its index, so the inbox's size does not matter. */
export function mergeRanges(
  { sql }: Reader,
  ranges: readonly Range[],
  from: Position,
  count: number,
): Position[] {
  const positions = ranges.flatMap(({ where, values }) =>
    sql<Position>(
      `SELECT updatedAt, seq FROM tasks WHERE ${where} AND (updatedAt, seq) < (?, ?)
       ORDER BY updatedAt DESC, seq DESC LIMIT ?`,
    )
      .raw()
      .all(...values, ...from, count),
  );
  return positions.toSorted((a, b) => b[0] - a[0] || b[1] - a[1]).slice(0, count);
}

export interface Group {
  bucket: string;
  state: string;
  tasks: number;
}

/** The pairs of bucket and state in which a contact has tasks. Each is one range of the index `tasksByContact`. */
export function readGroups({ sql }: Reader, contactId: string): Group[] {
  return sql<Group>('SELECT bucket, state, tasks FROM taskCounts WHERE contactId = ? AND tasks > 0').all(
    contactId,
  );
}

export function groupRange(contactId: string, { bucket, state }: Group): Range {
  return { where: 'contactId = ? AND bucket = ? AND state = ?', values: [contactId, bucket, state] };
}
