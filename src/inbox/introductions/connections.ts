// Gives a contact an address, and takes it away.
import type { Candidate } from '../../contract/introductions.ts';
import { IntrayError } from '../../shared/errors.ts';
import { checkTarget, isAllowedHost } from '../../shared/url-guard.ts';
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
import { remoteAt } from '../outbox/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { findLookAlikes, freeName } from './names.ts';

/** What the owner chose for a contact. */
export interface Terms {
  name?: string;
  screened: boolean;
}

/** Whether the guard is lifted: the owner has entered the address or allowed its host, or it is on their own relay. */
export function mayBePrivate({ settings, directory, store }: TaskCore, address: string): boolean {
  if (remoteAt(store, address)?.isOwnerEntered || isAllowedHost(address, settings.get().allowedWebhookHosts))
    return true;
  return (
    directory.hasRelay() &&
    new URL(address).origin === new URL(directory.address(findAgent(store).slug)).origin
  );
}

/** Judges a claimed address by its text. What its name resolves to is checked at each call. */
export function checkClaimed(core: TaskCore, address: string | null): void {
  if (address !== null && !mayBePrivate(core, address)) checkTarget(address, [], 'address');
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
function requireConnectable(store: Reader, known: ContactRow | undefined, agentId: string): void {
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

/** An `entered` address may be private. A `claimed` one has yet to be proved, and a `known` one is neither. */
export type Source = 'entered' | 'known' | 'claimed';

export function connect(
  tx: Transaction,
  core: TaskCore,
  contactId: string,
  address: string,
  source: Source,
): void {
  const typed = source === 'entered' || mayBePrivate(core, address);
  const remoteId = tx
    .sql<string>(
      `INSERT INTO remotes (id, address, given, typed, cardAt, usedAt) VALUES (:id, :address, :address, :typed, 0, :now)
       ON CONFLICT (address) DO UPDATE SET typed = iif(:typed, :typed, typed), usedAt = :now RETURNING id`,
    )
    .pluck()
    .get({ id: newId('remote'), address, typed: Number(typed), now: core.clock.now() });
  tx.sql(
    `INSERT INTO connections (contactId, remoteId, isProved) VALUES (:contactId, :remoteId, :isProved)
     ON CONFLICT (contactId) DO UPDATE SET remoteId = :remoteId, isProved = :isProved,
       ownAddress = iif(remoteId = :remoteId, ownAddress, NULL)`,
  ).run({ contactId, remoteId, isProved: Number(source !== 'claimed') });
  if (source !== 'claimed') tx.sql('UPDATE contacts SET address = ? WHERE id = ?').run(address, contactId);
  joinHistory(tx, address);
  core.directory.touch(tx);
}

/** Ends the direction from the owner to the contact, and any introduction. */
export function endConnection(tx: Transaction, core: TaskCore, mail: ConnectedMail, contactId: string): void {
  const connection = connectionOf(tx, contactId);
  tx.sql('DELETE FROM introductions WHERE contactId = ?').run(contactId);
  tx.sql('DELETE FROM connections WHERE contactId = ?').run(contactId);
  // A false claim to an address must not cost the owner the key that they had there before.
  if (connection && (connection.isProved || connection.key === null)) mail.end(tx, connection.address);
  const earlier = tx
    .sql<string>('SELECT DISTINCT address FROM contacts WHERE joinedTo = ?')
    .pluck()
    .all(contactId);
  for (const address of earlier)
    if (address !== connection?.address && !connectionAt(tx, address)) mail.end(tx, address);
  core.directory.touch(tx);
}
