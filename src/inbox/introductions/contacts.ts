// Finds or makes the contact for an address, and gives it that address.
import type { Candidate } from '../../contract/introductions.ts';
import { IntrayError } from '../../shared/errors.ts';
import { checkTarget, isAllowedHost } from '../../shared/url-guard.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { findAgent } from '../directory/agents.ts';
import {
  connectionAt,
  connectionOf,
  connectionsAt,
  type ConnectionRow,
  joinHistory,
} from '../directory/connections.ts';
import {
  contactById,
  type ContactRow,
  insertContact,
  requireFreeName,
  saveContact,
} from '../directory/contacts.ts';
import { insertRemote, TYPED, unconnectedRemote } from '../outbox/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { findLookAlikes, freeName } from './names.ts';

/** What the owner chose for a contact. */
export interface Terms {
  name?: string;
  screened: boolean;
}

/** Whether the guard is lifted: the owner has entered the address or allowed its host, or it is on their own relay. */
export function mayBePrivate({ settings, directory, store }: TaskCore, address: string): boolean {
  const isEntered = store
    .sql('SELECT 1 FROM remotes WHERE address = ? AND typed = ?')
    .get(address, TYPED.onComputer);
  if (isEntered || isAllowedHost(address, settings.get().allowedWebhookHosts)) return true;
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
  const id = connectionAt(store, address, agentId)?.contactId;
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
    lookAlikes: findLookAlikes(store, handle, address, contactId).filter(
      ({ id }) => !connectionsAt(store, address ?? '').some((each) => each.contactId === id),
    ),
  };
}

/** Makes the contact, brings back a removed one, or applies the owner's terms to the one that there is. */
export function ensureContact(
  tx: Transaction,
  { clock, directory }: TaskCore,
  who: { agentId: string; handle: string; address: string | null; known: ContactRow | undefined },
  { name: chosen, screened }: Terms,
): ContactRow {
  const { agentId, handle, address, known } = who;
  if (known && isBlocked(known))
    throw new IntrayError('conflict', `${known.name} is blocked. Lift the block before you connect.`, {
      hint: `The command is: intray contacts set ${known.id} --trust trusted`,
    });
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

/**
 * How an address came to be a contact's. One that the owner `entered` may be private. One that a request `claimed`
 * is `proved` by an introduction. A `known` one was a contact's already.
 */
export type Source = 'entered' | 'claimed' | 'proved' | 'known';

export function giveAddress(
  tx: Transaction,
  core: TaskCore,
  contactId: string,
  address: string,
  source: Source,
): void {
  const before = connectionOf(tx, contactId);
  const isProved = source !== 'claimed';
  const own = before?.address === address ? before : undefined;
  // A claim gets a row of its own, so that it has no use of a key that the owner has there.
  const unconnected = isProved && !own?.isProved ? unconnectedRemote(tx, address) : undefined;
  const remoteId = unconnected?.id ?? own?.remoteId ?? insertRemote(tx, address);
  tx.sql('UPDATE remotes SET typed = iif(?, ?, typed), usedAt = ? WHERE id = ?').run(
    Number(source === 'entered' || mayBePrivate(core, address)),
    TYPED.onComputer,
    core.clock.now(),
    remoteId,
  );
  if (before?.remoteId === remoteId)
    tx.sql('UPDATE connections SET isProved = max(isProved, ?) WHERE contactId = ?').run(
      Number(isProved),
      contactId,
    );
  else {
    tx.sql('REPLACE INTO connections (contactId, remoteId, isProved) VALUES (?, ?, ?)').run(
      contactId,
      remoteId,
      Number(isProved),
    );
    // Their mail follows them, unless the owner has given another address, which may be another server's.
    if (before && (own || source === 'proved')) {
      tx.sql('UPDATE sentTasks SET remoteId = ? WHERE remoteId = ?').run(remoteId, before.remoteId);
      tx.sql('DELETE FROM remotes WHERE id = ?').run(before.remoteId);
    }
  }
  core.directory.touch(tx);
  if (!isProved) return;
  tx.sql('UPDATE contacts SET address = ? WHERE id = ?').run(address, contactId);
  joinHistory(tx, connectionOf(tx, contactId) as ConnectionRow);
}
