// The link between a contact and the address at which the owner writes to them.
import type { Connection } from '../../contract/contacts.ts';
import type { DirectoryAgent } from '../../a2a/directory.ts';
import { hashKey } from '../../shared/key-hash.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { DirectoryCore } from './directory.ts';

/** A row of `introductions`; the migration explains the columns. */
export interface IntroductionRow {
  seq: number;
  contactId: string;
  address: string;
  hasAsked: 0 | 1;
  ownAddress: string | null;
  state: Exclude<Connection['state'], 'connected'>;
  nonce: string;
  theirNonce: string | null;
  note: string;
  invitation: string | null;
  requestId: string | null;
  answerId: string | null;
  remoteTaskId: string | null;
  keyToGive: string | null;
  hasTheirKey: 0 | 1;
  leftConnected: 0 | 1;
  failures: number;
  problem: string | null;
  nextAttemptAt: number | null;
  expiresAt: number;
}

export interface ConnectionRow {
  contactId: string;
  agentId: string;
  remoteId: string;
  address: string;
  isProved: 0 | 1;
  isIntroduced: 0 | 1;
  /**
   * Whether the address stands for this contact. Someone who has a key could claim another person's address, and
   * would read that person's tasks if the two became one contact.
   */
  holdsAddress: 0 | 1;
  key: string | null;
  ownAddress: string | null;
  /** Whether its card asks for a key. Null until that has been read. */
  needsKey: 0 | 1 | null;
}

const SELECT_CONNECTIONS = `SELECT connections.*, agentId, remotes.address, key, card ->> 'needsKey' AS needsKey,
    isProved OR contacts.address IS remotes.address OR NOT EXISTS (SELECT 1 FROM keys WHERE keys.contactId = contacts.id) AS holdsAddress
  FROM connections JOIN remotes ON remotes.id = remoteId JOIN contacts ON contacts.id = contactId`;

export function connectionOf({ sql }: Reader, contactId: string): ConnectionRow | undefined {
  return sql<ConnectionRow>(`${SELECT_CONNECTIONS} WHERE contactId = ?`).get(contactId);
}

export function connectionThrough({ sql }: Reader, remoteId: string): ConnectionRow | undefined {
  return sql<ConnectionRow>(`${SELECT_CONNECTIONS} WHERE remoteId = ?`).get(remoteId);
}

/** Each of the owner's agents may have one. Proved ones come first. */
export function connectionsAt({ sql }: Reader, address: string): ConnectionRow[] {
  return sql<ConnectionRow>(
    `${SELECT_CONNECTIONS} WHERE remotes.address = ? AND holdsAddress ORDER BY isProved DESC, connections.rowid`,
  ).all(address);
}

export function connectionAt(store: Reader, address: string, agentId: string): ConnectionRow | undefined {
  return connectionsAt(store, address).find((connection) => connection.agentId === agentId);
}

export function introductionOf({ sql }: Reader, contactId: string): IntroductionRow | undefined {
  return sql<IntroductionRow>('SELECT * FROM introductions WHERE contactId = ?').get(contactId);
}

export const isUnderWay = ({ state }: IntroductionRow): boolean => state === 'asking' || state === 'proving';

/** By agent. A nonce outlasts a failure, since an answer to it may still be on its way. */
export function readCodes({ sql }: Reader): Map<string, DirectoryAgent['codes']> {
  const rows = sql<{ agentId: string; hash: string | null; nonce: string; expiresAt: number }>(
    `SELECT agentId, hash, '' AS nonce, expiresAt FROM invitations UNION ALL
     SELECT agentId, NULL, nonce, expiresAt FROM introductions JOIN contacts ON id = contactId`,
  ).all();
  return new Map(
    [...Map.groupBy(rows, ({ agentId }) => agentId)].map(([agentId, own]) => [
      agentId,
      own.map(({ hash, nonce, expiresAt }) => ({ hash: hash ?? hashKey(nonce), expiresAt })),
    ]),
  );
}

/** Its introduction goes with it. */
export function deleteConnection(tx: Transaction, { directory }: DirectoryCore, contactId: string): void {
  tx.sql('DELETE FROM introductions WHERE contactId = ?').run(contactId);
  tx.sql('DELETE FROM connections WHERE contactId = ?').run(contactId);
  directory.touch(tx);
}

/** Files what was sent to an address under its contact. Another agent's mail stays with that agent's contact, if it has one. */
export function joinHistory(tx: Transaction, { contactId, agentId, address }: ConnectionRow): void {
  tx.sql(
    `UPDATE contacts SET joinedTo = :contactId, name = (SELECT name FROM contacts WHERE id = :contactId)
     WHERE kind = 'remote' AND address = :address AND (agentId = :agentId OR joinedTo IS NULL)`,
  ).run({ contactId, agentId, address });
}

export function partHistory(tx: Transaction, { contactId, address }: ConnectionRow): void {
  tx.sql('UPDATE contacts SET joinedTo = NULL, name = ? WHERE joinedTo = ? AND address = ?').run(
    new URL(address).host,
    contactId,
    address,
  );
  // The card gives its name back when it is next read.
  tx.sql('UPDATE remotes SET cardAt = 0 WHERE address = ?').run(address);
}

/** The contacts that hold what these agents sent to this one. */
export function joinedContactIds({ sql }: Reader, contactId: string, agentIds: readonly string[]): string[] {
  return sql<string>(
    'SELECT id FROM contacts WHERE joinedTo = ? AND agentId IN (SELECT value FROM json_each(?))',
  )
    .pluck()
    .all(contactId, JSON.stringify(agentIds));
}
