// When the owner makes an anonymous sender a contact, the new key can be offered through the sender's task.
import type { NewKey } from '../../contract/contacts.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { withdrawOffer } from '../directory/keys.ts';
import type { TaskCore } from './task-core.ts';
import type { ScheduledJob } from '../core/scheduled-job.ts';
import type { TaskRow } from './rows.ts';

export type OfferKey = (tx: Transaction, task: TaskRow, key: NewKey) => void;

export function createKeyOffers(core: TaskCore): OfferKey {
  const { store, clock, gate, changes } = core;

  const expiry: ScheduledJob = gate.scheduleExpiry('key offers', async (now) => {
    const first = store
      .sql<{ keyId: string; expiresAt: number }>('SELECT keyId, expiresAt FROM keyOffers ORDER BY expiresAt')
      .get();
    if (first && first.expiresAt <= now) await store.write((tx) => withdrawOffer(tx, core, first.keyId));
    return first?.expiresAt ?? null;
  });

  return (tx, task, { id, key, address, name }) => {
    const expiresAt = clock.now() + LIMITS.keyOfferMs;
    const text = `The owner has made you a contact. Send later tasks with this key as a bearer token.\n\nAddress: ${address}\nKey: ${key}`;
    tx.sql('INSERT OR REPLACE INTO keyOffers (taskSeq, keyId, text, expiresAt) VALUES (?, ?, ?, ?)').run(
      task.seq,
      id,
      text,
      expiresAt,
    );
    changes.change(tx, task, {
      entry: { side: 'note', note: `Offered a key to the sender, as ${name}.` },
      hasNewOffer: true,
    });
    tx.afterCommit(() => expiry.runBy(expiresAt));
  };
}
