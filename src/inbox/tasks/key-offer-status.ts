// Puts an offered key into what its stranger reads, by whichever way they read it.
import { keyOfferPart } from '../../a2a/model/strangers.ts';
import type { Reader } from '../../sqlite/store.ts';
import type { StrangerFacts } from '../../tunnel/task-replica.ts';
import type { TaskRow } from './rows.ts';
import { statusOf } from './snapshots.ts';

export function readOffer({ sql }: Reader, task: TaskRow): StrangerFacts['offer'] {
  const row = sql<{ text: string; expiresAt: number }>(
    'SELECT text, expiresAt FROM keyOffers WHERE taskSeq = ?',
  ).get(task.seq);
  return row && { part: keyOfferPart(row.text), expiresAt: row.expiresAt };
}

/** The task with an offered key in its status, for its sender alone. The key is in no history, search or export. */
export function withOffer(store: Reader, task: TaskRow): TaskRow {
  const offer = readOffer(store, task);
  if (!offer) return task;
  const message = statusOf(task).message;
  return { ...task, status: JSON.stringify({ ...message, parts: [...message.parts, offer.part] }) };
}
