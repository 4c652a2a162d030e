// Gives a contact an address, and takes it away.
import type { Candidate } from '../../contract/introductions.ts';
import { IntrayError } from '../../shared/errors.ts';
import { isAllowedHost } from '../../shared/url-guard.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { newId } from '../core/ids.ts';
import { findAgent } from '../directory/agents.ts';
import { connectionAt, connectionOf, introductionAt, joinHistory } from '../directory/connections.ts';
import {
  contactById,
  type ContactRow,
  insertContact,
  requireFreeName,
  saveContact,
} from '../directory/contacts.ts';
import type { ConnectedMail } from '../outbox/connected-mail.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { findLookAlikes, freeName } from './names.ts';

/** What the owner chose for a contact. */
export interface Terms {
  name?: string;
  screened: boolean;
}

/** The private or plain HTTP hosts that an address of someone else's choosing may have. */
export function allowedHosts({ settings, directory, store }: TaskCore): string[] {
  const hosts = settings.get().allowedWebhookHosts;
  if (!directory.hasRelay()) return hosts;
  const { hostname, port, protocol } = new URL(directory.address(findAgent(store).slug));
  return [...hosts, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
}

/** The contact that has this address. One that was removed, or that a restore left with no connection, counts. */
export function contactAt(store: Reader, address: string, agentId: string): ContactRow | undefined {
  const id = (connectionAt(store, address) ?? introductionAt(store, address))?.contactId;
  if (id) return contactById(store, id);
  return store
    .sql<ContactRow>(
      `SELECT * FROM contacts WHERE kind = 'caller' AND address = ? AND agentId = ? ORDER BY isRemoved, createdAt DESC`,
    )
    .get(address, agentId);
}

export const isBlocked = (contact: ContactRow | undefined): boolean =>
  contact?.trust === 'blocked' && !contact.isRemoved;

export function describeCandidate(
  store: Reader,
  handle: string,
  address: string | null,
  known: ContactRow | undefined,
): Candidate {
  const contactId = known && !known.isRemoved ? known.id : null;
  return {
    address,
    name: known && contactId ? known.name : freeName(store, known?.name ?? handle, address),
    contactId,
    lookAlikes: findLookAlikes(store, handle, contactId),
  };
}

/** An address has one key, so it can be the contact of only one of the owner's agents. */
export function requireConnectable(store: Reader, known: ContactRow | undefined, agentId: string): void {
  if (!known) return;
  if (isBlocked(known))
    throw new IntrayError('conflict', `${known.name} is blocked. Lift the block before you connect.`, {
      hint: `The command is: intray contacts set ${known.id} --trust trusted`,
    });
  if (known.agentId !== agentId)
    throw new IntrayError(
      'conflict',
      `That address is ${known.name}'s, who is a contact of your agent ${findAgent(store, known.agentId).slug}. An address can belong to only one contact.`,
    );
}

/** Makes the contact, brings back a removed one, or applies the owner's terms to the one that there is. */
export function ensureContact(
  tx: Transaction,
  { clock, directory }: TaskCore,
  who: { agentId: string; handle: string; address: string | null; known: ContactRow | undefined },
  { name: chosen, screened }: Terms,
): ContactRow {
  const { agentId, handle, address, known } = who;
  requireConnectable(tx, known, agentId);
  if (chosen !== undefined) requireFreeName(tx, agentId, chosen, known?.id);
  directory.touch(tx);
  const name =
    chosen ?? (known && !known.isRemoved ? known.name : freeName(tx, known?.name ?? handle, address));
  const trust = screened ? 'screened' : 'trusted';
  if (!known) return insertContact(tx, { agentId, kind: 'caller', name, trust, createdAt: clock.now() });
  tx.sql('UPDATE contacts SET isRemoved = 0 WHERE id = ?').run(known.id);
  return saveContact(tx, {
    ...known,
    name,
    isRemoved: 0,
    trust: screened || known.isRemoved ? trust : known.trust,
  });
}

/** `claimed` has yet to be proved, so it is not shown beside the contact's name. */
export function connect(
  tx: Transaction,
  core: TaskCore,
  contactId: string,
  address: string,
  source: 'owner' | 'proved' | 'claimed',
): void {
  const typed = source === 'owner' || isAllowedHost(address, allowedHosts(core));
  const remoteId = tx
    .sql<string>(
      `INSERT INTO remotes (id, address, given, typed, cardAt, usedAt) VALUES (:id, :address, :address, :typed, 0, :now)
       ON CONFLICT (address) DO UPDATE SET typed = max(typed, :typed), usedAt = :now RETURNING id`,
    )
    .pluck()
    .get({ id: newId('remote'), address, typed: Number(typed), now: core.clock.now() });
  tx.sql(
    `INSERT INTO connections (contactId, remoteId) VALUES (:contactId, :remoteId)
     ON CONFLICT (contactId) DO UPDATE SET remoteId = :remoteId, ownAddress = iif(remoteId = :remoteId, ownAddress, NULL)`,
  ).run({ contactId, remoteId });
  if (source !== 'claimed') tx.sql('UPDATE contacts SET address = ? WHERE id = ?').run(address, contactId);
  joinHistory(tx, address);
  core.directory.touch(tx);
}

/** Ends the direction from the owner to the contact, and any introduction. */
export function endConnection(tx: Transaction, core: TaskCore, mail: ConnectedMail, contactId: string): void {
  const connection = connectionOf(tx, contactId);
  tx.sql('DELETE FROM introductions WHERE contactId = ?').run(contactId);
  tx.sql('DELETE FROM connections WHERE contactId = ?').run(contactId);
  if (connection) mail.end(tx, connection.address);
  core.directory.touch(tx);
}
