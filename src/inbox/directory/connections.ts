// The link between a contact and the address at which the owner writes to them.
import type { Connection } from '../../contract/contacts.ts';
import type { DirectoryAgent } from '../../a2a/directory.ts';
import { hashKey } from '../../shared/key-hash.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';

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
  failures: number;
  problem: string | null;
  nextAttemptAt: number | null;
  expiresAt: number;
}

export interface ConnectionRow {
  contactId: string;
  address: string;
  isProved: 0 | 1;
  key: string | null;
  ownAddress: string | null;
  /** Whether its card asks for a key. Null until that has been read. */
  needsKey: 0 | 1 | null;
}

const SELECT_CONNECTIONS = `SELECT contactId, address, isProved, key, ownAddress, card ->> 'needsKey' AS needsKey
  FROM connections JOIN remotes ON id = remoteId`;

export function connectionOf({ sql }: Reader, contactId: string): ConnectionRow | undefined {
  return sql<ConnectionRow>(`${SELECT_CONNECTIONS} WHERE contactId = ?`).get(contactId);
}

export function connectionAt({ sql }: Reader, address: string): ConnectionRow | undefined {
  return sql<ConnectionRow>(`${SELECT_CONNECTIONS} WHERE address = ?`).get(address);
}

export function introductionOf({ sql }: Reader, contactId: string): IntroductionRow | undefined {
  return sql<IntroductionRow>('SELECT * FROM introductions WHERE contactId = ?').get(contactId);
}

export function introductionAt({ sql }: Reader, address: string): IntroductionRow | undefined {
  return sql<IntroductionRow>('SELECT * FROM introductions WHERE address = ?').get(address);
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

/** Files what was sent to a connected address under its contact. */
export function joinHistory(tx: Transaction, address: string): void {
  tx.sql(
    `UPDATE contacts SET joinedTo = person.id, name = person.name
     FROM connections JOIN remotes ON remotes.id = remoteId JOIN contacts AS person ON person.id = contactId
     WHERE contacts.kind = 'remote' AND contacts.address = :address AND remotes.address = :address AND isProved`,
  ).run({ address });
}

/** The contacts that hold what these agents sent to this one. */
export function joinedContactIds({ sql }: Reader, contactId: string, agentIds: readonly string[]): string[] {
  return sql<string>(
    'SELECT id FROM contacts WHERE joinedTo = ? AND agentId IN (SELECT value FROM json_each(?))',
  )
    .pluck()
    .all(contactId, JSON.stringify(agentIds));
}
