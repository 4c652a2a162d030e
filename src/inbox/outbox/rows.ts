import type { OutboxState } from '../../contract/tasks.ts';
import { connectionsAt } from '../directory/connections.ts';
import { newId } from '../core/ids.ts';
import type { Reader, Store, Transaction } from '../../sqlite/store.ts';
import { assignments } from '../core/values.ts';
import { type Flag, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import type { Card } from '../../a2a/client/remote-card.ts';

/** A remote agent that the owner writes to. Migration 008 explains the columns of this row and the next. */
export interface RemoteRow {
  id: string;
  address: string;
  given: string;
  /** The owner entered it on this computer, so it may be private or plain HTTP. */
  isOwnerEntered: Flag;
  key: string | null;
  card: string | null;
  cardAt: number;
  usedAt: number | null;
}

export interface SentRow {
  taskSeq: number;
  remoteId: string;
  /** Null takes the address's key. Empty is a task that was opened with none, which a later key could not read. */
  key: string | null;
  isKeyNew: Flag;
  state: OutboxState;
  remoteTaskId: string | null;
  remoteContextId: string | null;
  isTried: Flag;
  cancelWanted: Flag;
  nextAttemptAt: number | null;
  notBefore: number;
  failures: number;
  problem: string | null;
  needsKey: Flag;
  lastStatus: string | null;
  answeredStatus: string | null;
  seen: string;
  isPartial: Flag;
}

/** An outgoing task, with its `sentTasks` row and its remote agent. */
export interface Sent {
  task: TaskRow;
  row: SentRow;
  remote: RemoteRow;
}

/** The column `typed`: where the owner entered an address. It is 0 for one that only a local agent has used. */
export const TYPED = { onComputer: 1, onDevice: 2 } as const;
export const SELECT_REMOTES = `SELECT *, typed = ${TYPED.onComputer} AS isOwnerEntered FROM remotes`;

export const NO_PROBLEM = { failures: 0, problem: null, needsKey: 0, notBefore: 0 } as const;

export function sentBySeq(store: Store, seq: number): Sent | undefined {
  const task = taskBySeq(store, seq);
  const row = store.sql<SentRow>('SELECT * FROM sentTasks WHERE taskSeq = ?').get(seq);
  const remote = row && remoteById(store, row.remoteId);
  return task && remote && { task, row, remote };
}

export function remoteById({ sql }: Reader, id: string): RemoteRow {
  return sql<RemoteRow>(`${SELECT_REMOTES} WHERE id = ?`).get(id) as RemoteRow;
}

/** The row for this address that is no contact's. */
export function unconnectedRemote({ sql }: Reader, address: string): RemoteRow | undefined {
  return sql<RemoteRow>(
    `${SELECT_REMOTES} WHERE address = ? AND id NOT IN (SELECT remoteId FROM connections) ORDER BY usedAt DESC`,
  ).get(address);
}

/** The row through which an agent writes to an address. A claim does not displace an address that is in use. */
export function remoteAt(store: Reader, address: string, agentId?: string): RemoteRow | undefined {
  const connections = connectionsAt(store, address);
  const own = connections.find((each) => each.agentId === (agentId ?? each.agentId));
  const unconnected = unconnectedRemote(store, address);
  const connection = own?.isProved || !unconnected?.usedAt ? (own ?? connections[0]) : undefined;
  return connection ? remoteById(store, connection.remoteId) : unconnected;
}

/** Returns its id. */
export function insertRemote(tx: Transaction, address: string): string {
  const id = newId('remote');
  tx.sql('INSERT INTO remotes (id, address, given, typed, cardAt) VALUES (?, ?, ?, 0, 0)').run(
    id,
    address,
    address,
  );
  return id;
}

export const cardOf = ({ card }: RemoteRow): Card | undefined =>
  card === null ? undefined : (JSON.parse(card) as Card);

export function updateSent(tx: Transaction, taskSeq: number, change: Partial<SentRow>): void {
  tx.sql(`UPDATE sentTasks SET ${assignments(change)} WHERE taskSeq = :taskSeq`).run({ ...change, taskSeq });
}

/** Returns the `seq` of the task's oldest entry that has not been sent. */
export function nextInOutbox({ sql }: Store, taskSeq: number): number | undefined {
  return sql<number>('SELECT entrySeq FROM outbox WHERE taskSeq = ? ORDER BY entrySeq').pluck().get(taskSeq);
}

/** Whether the task's oldest unsent message has gone out whole, with no word of what became of it. */
export function mayHaveRun({ sql }: Store, taskSeq: number): boolean {
  return sql('SELECT mayHaveRun FROM outbox WHERE taskSeq = ? ORDER BY entrySeq').pluck().get(taskSeq) === 1;
}

export function setMayHaveRun(
  tx: Transaction,
  taskSeq: number,
  entrySeq: number | undefined,
  value: boolean,
): void {
  tx.sql('UPDATE outbox SET mayHaveRun = ? WHERE taskSeq = ? AND entrySeq = ?').run(
    Number(value),
    taskSeq,
    entrySeq,
  );
}

export function dropFromOutbox(tx: Transaction, taskSeq: number, entrySeq: number | undefined): void {
  tx.sql('DELETE FROM outbox WHERE taskSeq = ? AND entrySeq = ?').run(taskSeq, entrySeq);
}

/** Returns how many messages were dropped. */
export function emptyOutbox(tx: Transaction, taskSeq: number): number {
  return tx.sql('DELETE FROM outbox WHERE taskSeq = ?').run(taskSeq).changes;
}
