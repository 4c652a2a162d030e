import type { Attempt, Delivery } from '../../contract/webhooks.ts';
import type { ProtocolVersion, TaskState } from '../../a2a/model/a2a-types.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { Flag } from '../tasks/rows.ts';

/** The migration explains the columns of both rows. */
export interface WebhookRow {
  seq: number;
  taskSeq: number | null;
  id: string;
  taskId: string;
  contactId: string;
  keyId: string | null;
  dialect: ProtocolVersion;
  url: string;
  token: string | null;
  scheme: string | null;
  credentials: string | null;
  secret: string | null;
  removed: Flag;
  farewell: string | null;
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
  spent: number;
  offlineSince: number | null;
  attempts: string;
}

export function webhooksOf({ sql }: Reader, taskSeq: number): WebhookRow[] {
  return sql<WebhookRow>('SELECT * FROM webhooks WHERE taskSeq = ? AND NOT removed ORDER BY seq').all(
    taskSeq,
  );
}

export function webhookBySeq({ sql }: Reader, seq: number): WebhookRow | undefined {
  return sql<WebhookRow>('SELECT * FROM webhooks WHERE seq = ?').get(seq);
}

export function deliveryBySeq({ sql }: Reader, seq: number): DeliveryRow | undefined {
  return sql<DeliveryRow>('SELECT * FROM deliveries WHERE seq = ?').get(seq);
}

export const attemptsOf = ({ attempts }: Pick<DeliveryRow, 'attempts'>): Attempt[] =>
  JSON.parse(attempts) as Attempt[];

/** Newest first. `where` calls the deliveries `d` and their webhooks `w`. */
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
