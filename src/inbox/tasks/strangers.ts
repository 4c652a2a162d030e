// What is known of whoever sent an anonymous task: their source, the name that they gave, and the contact that they became.
import type { Message } from '../../a2a/model/a2a-types.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { Range } from './paging.ts';
import type { TaskRow } from './rows.ts';
import { field, oneLine } from './text.ts';

/** Hidden characters go, so that the name cannot hide or reorder the word "unverified" beside it. */
export function statedName({ metadata }: Message): string | undefined {
  const name = field(metadata?.intray, 'name');
  if (typeof name !== 'string') return undefined;
  const start = name.slice(0, 4 * LIMITS.nameCharacters).replaceAll(/[\p{Cc}\p{Bidi_Control}]/gu, ' ');
  return oneLine(start, LIMITS.strangerNameCharacters) || undefined;
}

/** The first name that was given stays. `source` is that of the latest message. */
export function noteStranger(tx: Transaction, task: TaskRow, source: string, message: Message): void {
  tx.sql(
    `INSERT INTO strangers (taskSeq, source, name) VALUES (:seq, :source, :name)
     ON CONFLICT DO UPDATE SET source = :source, name = coalesce(name, :name)`,
  ).run({ seq: task.seq, source, name: statedName(message) ?? null });
}

export function waitingFromSource(
  { sql }: Reader,
  contactId: string,
  source: string,
): { tasks: number; bytes: number } {
  return (
    sql<{ tasks: number; bytes: number }>(
      `SELECT count(*) AS tasks, total(bytes) AS bytes FROM tasks CROSS JOIN strangers ON taskSeq = seq
       WHERE tasks.contactId = ? AND bucket = 'requests' AND source = ?`,
    ).get(contactId, source) ?? { tasks: 0, bytes: 0 }
  );
}

/** The id of the contact that the task's anonymous sender became. */
export function readTrustedAs({ sql }: Reader, task: Pick<TaskRow, 'seq'>): string | null {
  return (
    sql<string | null>('SELECT contactId FROM strangers WHERE taskSeq = ?').pluck().get(task.seq) ?? null
  );
}

export function setTrustedAs(tx: Transaction, task: TaskRow, contactId: string): void {
  tx.sql(
    'INSERT INTO strangers (taskSeq, contactId) VALUES (:seq, :contactId) ON CONFLICT DO UPDATE SET contactId = :contactId',
  ).run({ seq: task.seq, contactId });
}

export interface Stranger {
  name: string | null;
  contactId: string | null;
}

export function readStranger({ sql }: Reader, task: TaskRow): Stranger | undefined {
  return sql<Stranger>('SELECT name, contactId FROM strangers WHERE taskSeq = ?').get(task.seq);
}

/** What this inbox already knows stays. */
export function recoverStranger(tx: Transaction, task: TaskRow, stranger: Stranger): void {
  tx.sql(
    `INSERT INTO strangers (taskSeq, name, contactId) VALUES (:seq, :name, :contactId)
     ON CONFLICT DO UPDATE SET name = coalesce(name, :name), contactId = coalesce(contactId, :contactId)`,
  ).run({ seq: task.seq, ...stranger });
}

/** The task that this contact sent as a stranger, if there is one, for a list of their tasks. */
export function readFirstTask({ sql }: Reader, contactId: string): Range[] {
  return sql<number>('SELECT taskSeq FROM strangers WHERE contactId = ?')
    .pluck()
    .all(contactId)
    .map((seq) => ({ where: 'seq = ?', values: [seq] }));
}
