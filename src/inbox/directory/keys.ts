import { randomBytes } from 'node:crypto';
import type { Key, NewKey } from '../../contract/contacts.ts';
import { hashKey, KEY_PREFIX } from '../../shared/key-hash.ts';
import { IntrayError } from '../../shared/errors.ts';
import { MINUTE } from '../../shared/clock.ts';
import { sealingKeyPair } from '../../tunnel/keys.ts';
import { findAgent } from './agents.ts';
import type { DirectoryCore } from './directory.ts';
import { newId } from '../core/ids.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { ContactRow } from './contacts.ts';

const SHOWN_CHARACTERS = KEY_PREFIX.length + 6;

export function listKeys({ sql }: Reader): Key[] {
  return sql<Key>(
    `SELECT keys.id, contactId, contacts.name, agents.slug AS agent, prefix, keys.createdAt, lastUsedAt, expiresAt, revokedAt
     FROM keys JOIN contacts ON contacts.id = contactId JOIN agents ON agents.id = agentId
     WHERE NOT isRemoved AND agentId NOT IN (SELECT agentId FROM deletedAgents) ORDER BY keys.rowid`,
  ).all();
}

/** Oldest first. */
export function keyIdsOf({ sql }: Reader, contactId: string): string[] {
  return sql<string>('SELECT id FROM keys WHERE contactId = ? ORDER BY rowid').pluck().all(contactId);
}

/** Finds a key by id, by the prefix that lists show, or by the key itself. */
export function findKey(store: Reader, idOrKey: string): Key {
  const wanted = idOrKey.toLowerCase().replace(/…$/, '');
  const id = store
    .sql<string>('SELECT id FROM keys WHERE id = ? OR prefix = ? OR hash = ?')
    .pluck()
    .get(wanted, wanted, hashKey(idOrKey));
  const key = listKeys(store).find((candidate) => candidate.id === id);
  if (!key)
    throw new IntrayError('not_found', 'There is no such key.', {
      hint: '`intray keys list` shows their ids.',
    });
  return key;
}

export function issueKey(
  tx: Transaction,
  { store, clock, directory }: DirectoryCore,
  contact: ContactRow,
  expiresAt: number | null,
): NewKey {
  if (expiresAt !== null && expiresAt <= clock.now())
    throw new IntrayError('invalid_params', 'The expiry is in the past.', { field: 'expiresAt' });
  const id = newId('key');
  // The key is hex, so that a double click selects all of it.
  const key = KEY_PREFIX + randomBytes(32).toString('hex');
  tx.sql(
    'INSERT INTO keys (id, contactId, hash, sealingKey, prefix, createdAt, expiresAt) VALUES (?, ?, ?, ?, ?, ?, ?)',
  ).run(
    id,
    contact.id,
    hashKey(key),
    sealingKeyPair(key).publicKey,
    key.slice(0, SHOWN_CHARACTERS),
    clock.now(),
    expiresAt,
  );
  directory.touch(tx);
  const address = directory.address(findAgent(store, contact.agentId).slug);
  return { id, key, address, contactId: contact.id, name: contact.name, expiresAt };
}

/** Erases the text in which this key was offered to an anonymous sender. */
export function withdrawOffer(tx: Transaction, { reclaimer, directory }: DirectoryCore, keyId: string): void {
  // The task's replica holds the offer too.
  tx.sql(
    `INSERT INTO relayJobs (taskId, contactId)
     SELECT id, contactId FROM keyOffers JOIN tasks ON seq = taskSeq WHERE keyId = ? AND EXISTS (SELECT 1 FROM relay)`,
  ).run(keyId);
  if (tx.sql('DELETE FROM keyOffers WHERE keyId = ?').run(keyId).changes === 0) return;
  directory.touch(tx);
  tx.afterCommit(() => reclaimer.runBy(0));
}

/** A revocation also rejects the key's held mail. A rotation lets in what the relay acknowledged before it. */
export function revokeKey(
  tx: Transaction,
  core: DirectoryCore,
  keyId: string,
  { isRotation = false } = {},
): void {
  tx.sql(
    'UPDATE keys SET isRotated = ? AND (isRotated OR revokedAt IS NULL), revokedAt = coalesce(revokedAt, ?) WHERE id = ?',
  ).run(Number(isRotation), core.clock.now(), keyId);
  withdrawOffer(tx, core, keyId);
  core.directory.touch(tx);
}

/** Notes each key's last use, to the minute, so that a read seldom costs a write. */
export function createUseRecorder(core: DirectoryCore): (keyId: string, at: number) => void {
  const recordedAt = new Map<string, number>();
  return (keyId, at) => {
    if (Math.abs(at - (recordedAt.get(keyId) ?? -Infinity)) < MINUTE) return;
    recordedAt.set(keyId, at);
    core.store.writeLater((tx) => {
      tx.sql('UPDATE keys SET lastUsedAt = ? WHERE id = ?').run(at, keyId);
      withdrawOffer(tx, core, keyId);
      tx.afterCommit(() => core.ownerEvents.changed('contacts'));
    });
  };
}
