import type { Attempt, Delivery } from '../../contract/webhooks.ts';
import type { ProtocolVersion, TaskState } from '../../a2a/model/a2a-types.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { Flag } from '../tasks/rows.ts';

/** Migrations 004 and 035 explain the columns. The queries below give three of them clearer names. */
export interface WebhookRow {
  seq: number;
  taskSeq: number | null;
  id: string;
  taskId: string;
  contactId: string;
  keyId: string | null;
  protocolVersion: ProtocolVersion;
  url: string;
  token: string | null;
  scheme: string | null;
  credentials: string | null;
  secret: string | null;
  removed: Flag;
  version: number;
  /** The JSON to send in place of a task that has been deleted. */
  tombstonePayload: string | null;
}

export interface DeliveryRow {
  seq: number;
  id: string;
  webhookSeq: number;
  taskState: TaskState;
  taskMessages: number;
  state: Delivery['state'];
  createdAt: number;
  nextAttemptAt: number | null;
  /** Failed attempts that count towards the retry limit. */
  attemptCount: number;
  offlineSince: number | null;
  attempts: string;
}

const SELECT_WEBHOOKS = 'SELECT *, dialect AS protocolVersion, farewell AS tombstonePayload FROM webhooks';
const SELECT_DELIVERIES = 'SELECT *, spent AS attemptCount FROM deliveries';

export function webhooksForTask({ sql }: Reader, taskSeq: number): WebhookRow[] {
  return sql<WebhookRow>(`${SELECT_WEBHOOKS} WHERE taskSeq = ? AND NOT removed ORDER BY seq`).all(taskSeq);
}

/** Also those that their caller has deleted or replaced, as far as they are kept. */
export function webhooksEverOn({ sql }: Reader, taskSeq: number): WebhookRow[] {
  return sql<WebhookRow>(`${SELECT_WEBHOOKS} WHERE taskSeq = ? ORDER BY seq`).all(taskSeq);
}

export function nextVersion({ sql }: Reader, taskSeq: number | null): number {
  const latest = sql<number | null>('SELECT max(version) FROM webhooks WHERE taskSeq = ?');
  return (latest.pluck().get(taskSeq) ?? 0) + 1;
}

/** Returns its `seq`. */
export function insertWebhook(tx: Transaction, webhook: WebhookRow): number {
  const { lastInsertRowid } = tx
    .sql(
      `INSERT INTO webhooks (taskSeq, id, taskId, contactId, keyId, dialect, url, token, scheme, credentials, secret, removed, version)
       VALUES (:taskSeq, :id, :taskId, :contactId, :keyId, :protocolVersion, :url, :token, :scheme, :credentials, :secret, :removed, :version)`,
    )
    .run(webhook);
  return Number(lastInsertRowid);
}

export function webhookBySeq({ sql }: Reader, seq: number): WebhookRow | undefined {
  return sql<WebhookRow>(`${SELECT_WEBHOOKS} WHERE seq = ?`).get(seq);
}

export function deliveryBySeq({ sql }: Reader, seq: number): DeliveryRow | undefined {
  return sql<DeliveryRow>(`${SELECT_DELIVERIES} WHERE seq = ?`).get(seq);
}

export function deliveryById({ sql }: Reader, id: string): DeliveryRow | undefined {
  return sql<DeliveryRow>(`${SELECT_DELIVERIES} WHERE id = ?`).get(id);
}

export const attemptsOf = ({ attempts }: Pick<DeliveryRow, 'attempts'>): Attempt[] =>
  JSON.parse(attempts) as Attempt[];

/** Reads the delivery log, newest first. In `where`, `d` is the delivery and `w` is its webhook. */
export function readLog(
  { sql }: Reader,
  where: string,
  values: unknown[],
  limit: number,
): { seq: number; delivery: Delivery }[] {
  return sql<Omit<Delivery, 'attempts'> & Pick<DeliveryRow, 'seq' | 'attempts'>>(
    `SELECT d.seq, d.id, w.taskId, coalesce(tasks.subject, '(deleted)') AS subject, w.id AS webhookId, w.url,
       d.taskState, d.state, d.createdAt, d.nextAttemptAt, d.attempts
     FROM deliveries d JOIN webhooks w ON w.seq = d.webhookSeq LEFT JOIN tasks ON tasks.seq = w.taskSeq
     WHERE ${where} ORDER BY d.seq DESC LIMIT ?`,
  )
    .all(...values, limit)
    .map(({ seq, ...row }) => ({ seq, delivery: { ...row, attempts: attemptsOf(row) } }));
}

export function loggedDelivery(store: Reader, seq: number): Delivery | undefined {
  return readLog(store, 'd.seq = ?', [seq], 1)[0]?.delivery;
}
