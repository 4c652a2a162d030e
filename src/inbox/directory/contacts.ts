import type { Trust } from '../../contract/contacts.ts';
import { LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Sender } from '../../contract/tasks.ts';
import { newId } from '../core/ids.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { withoutUndefined } from '../core/values.ts';

export interface ContactRow extends Omit<Sender, 'joinedTo'> {
  agentId: string;
  /** These two are read, and `saveContact` leaves them as they are. */
  isRemoved?: 0 | 1;
  joinedTo?: string | null;
  trust: Trust;
  sendsPerMinute: number;
  readsPerMinute: number;
  waitSeconds: number | null;
  createdAt: number;
}

export function saveContact(tx: Transaction, contact: ContactRow): ContactRow {
  tx.sql(
    `INSERT INTO contacts (id, agentId, kind, name, address, trust, sendsPerMinute, readsPerMinute, waitSeconds, createdAt) VALUES (:id, :agentId, :kind, :name, :address, :trust, :sendsPerMinute, :readsPerMinute, :waitSeconds, :createdAt)
     ON CONFLICT DO UPDATE SET name = :name, address = :address, trust = :trust,
       sendsPerMinute = :sendsPerMinute, readsPerMinute = :readsPerMinute, waitSeconds = :waitSeconds`,
  ).run(contact);
  tx.sql('UPDATE contacts SET name = :name WHERE joinedTo = :id').run(contact);
  return contact;
}

export function insertContact(
  tx: Transaction,
  contact: Pick<ContactRow, 'agentId' | 'kind' | 'name' | 'createdAt'> & Partial<ContactRow>,
): ContactRow {
  return saveContact(tx, {
    id: newId('contact'),
    address: null,
    trust: 'trusted',
    sendsPerMinute: LIMITS.sendsPerMinute,
    readsPerMinute: LIMITS.readsPerMinute,
    waitSeconds: null,
    ...(withoutUndefined(contact) as typeof contact),
  });
}

export function contactById({ sql }: Reader, id: string): ContactRow {
  const contact = sql<ContactRow>('SELECT * FROM contacts WHERE id = ?').get(id);
  if (!contact) throw new IntrayError('not_found', `There is no contact with the id ${id}.`);
  return contact;
}

/** Lists callers by name, then each agent's anonymous contact. */
export function listContacts({ sql }: Reader): ContactRow[] {
  return sql<ContactRow>(
    `SELECT * FROM contacts WHERE kind IN ('caller', 'anonymous') AND NOT isRemoved AND agentId NOT IN (SELECT agentId FROM deletedAgents)
     ORDER BY kind DESC, name COLLATE NOCASE`,
  ).all();
}

export function contactsNamed(store: Reader, name: string): ContactRow[] {
  const wanted = name.normalize().toLowerCase();
  return listContacts(store).filter((contact) => contact.name.toLowerCase() === wanted);
}

export function contactNamed(store: Reader, agentId: string, name: string): ContactRow | undefined {
  return contactsNamed(store, name).find((contact) => contact.agentId === agentId);
}

export function requireFreeName(
  store: Reader,
  agentId: string,
  name: string,
  forId?: string,
  hint?: string,
): void {
  const holder = contactNamed(store, agentId, name);
  if (holder && holder.id !== forId)
    throw new IntrayError(
      'conflict',
      `There is already a contact called "${holder.name}". Choose another name.`,
      { field: 'name', hint },
    );
}

/** Finds a contact by id, or by a name that only one contact has. */
export function findContact(store: Reader, idOrName: string, agentId?: string): ContactRow {
  const byId = store.sql<ContactRow>('SELECT * FROM contacts WHERE id = ?').get(idOrName.toLowerCase());
  if (byId) return byId;
  const named = contactsNamed(store, idOrName).filter(
    (contact) => (agentId ?? contact.agentId) === contact.agentId,
  );
  if (named.length > 1) {
    const ids = named.map((contact) => contact.id).join(', ');
    throw new IntrayError(
      'conflict',
      `Several agents have a contact called "${idOrName}". Use one of these ids: ${ids}.`,
    );
  }
  if (!named[0]) throw new IntrayError('not_found', `There is no contact called "${idOrName}".`);
  return named[0];
}
