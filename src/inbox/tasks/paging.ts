// Keyset paging over tasks, for the owner's lists and for ListTasks.
import { IntrayError } from '../../shared/errors.ts';
import type { Reader } from '../../sqlite/store.ts';

/** The columns that a list is sorted by, highest first. `seq` follows them, and breaks ties. */
export type Order = readonly string[];

export const BY_CHANGE: Order = ['setBacks', 'updatedAt'];
/** A2A lists a caller's tasks by their status timestamps, and the owner's list of one contact shares that index. */
export const BY_DATE: Order = ['updatedAt'];

/** A task's values for an `Order`, and then its `seq`. */
export type Position = number[];

/** A condition whose tasks one index returns already in list order. */
export interface Range {
  /** Unset is `tasks`. */
  from?: string;
  where: string;
  values: unknown[];
}

export function narrowed(range: Range, where: string, ...values: unknown[]): Range {
  return { ...range, where: `${range.where} AND ${where}`, values: [...range.values, ...values] };
}

export const seqAt = (position: Position): number => position.at(-1)!;

export function cursorAt(position: Position): string {
  return Buffer.from(position.join('.')).toString('base64url');
}

export function positionOf(cursor: string | undefined, order: Order, field: string): Position {
  if (!cursor) return [...order.map(() => Number.MAX_SAFE_INTEGER), 0];
  const numbers = Buffer.from(cursor, 'base64url').toString().split('.');
  if (numbers.length !== order.length + 1 || !numbers.every((number) => /^\d{1,15}$/.test(number)))
    throw new IntrayError('invalid_params', `${field} is not one that an earlier page gave.`, { field });
  return numbers.map(Number);
}

function highestFirst(a: Position, b: Position): number {
  const column = a.findIndex((value, index) => value !== b[index]);
  return column < 0 ? 0 : b[column]! - a[column]!;
}

/** The first `count` positions after `from` across all ranges. Each is read from its index, so the inbox's size does not matter. */
export function mergeRanges(
  { sql }: Reader,
  ranges: readonly Range[],
  order: Order,
  from: Position,
  count: number,
): Position[] {
  const columns = `${order.join()}, seq`;
  const rest = `(${columns}) < (${'?, '.repeat(order.length)}?) ORDER BY ${order.join(' DESC, ')} DESC, seq DESC LIMIT ?`;
  const positions = ranges.flatMap(({ from: source = 'tasks', where, values }) =>
    sql<Position>(`SELECT ${columns} FROM ${source} WHERE ${where} AND ${rest}`)
      .raw()
      .all(...values, ...from, count),
  );
  return positions.toSorted(highestFirst).slice(0, count);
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
