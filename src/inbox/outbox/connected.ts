// What the outbox does differently for an address that is a contact's.
import { Failure } from '../../a2a/client/failure.ts';
import type { Actor } from '../../contract/api.ts';
import type { Reader } from '../../sqlite/store.ts';
import { otherSpellings } from '../../a2a/client/address.ts';
import {
  connectionOf,
  connectionsAt,
  connectionThrough,
  introductionOf,
  isUnderWay,
} from '../directory/connections.ts';
import { contactById, type ContactRow, contactsNamed } from '../directory/contacts.ts';
import { IntrayError } from '../../shared/errors.ts';
import { findAgent } from '../directory/agents.ts';
import { readableAgentIds } from '../tasks/rights.ts';
import { type Sent, unconnectedRemote } from './rows.ts';

/** The contact that this name or id means. A local agent can name only those that it can list. */
export function namedContact(
  store: Reader,
  text: string,
  agent: string | undefined,
  actor: Actor,
): ContactRow | undefined {
  const agentIds = readableAgentIds(store, actor);
  const byId = store
    .sql<ContactRow>('SELECT * FROM contacts WHERE id = ? AND NOT isRemoved')
    .all(text.toLowerCase());
  const named = [...byId, ...contactsNamed(store, text)].filter(
    ({ kind, agentId, trust }) =>
      kind === 'caller' && agentIds.includes(agentId) && (actor.kind === 'owner' || trust === 'trusted'),
  );
  const connected = named.filter(({ id }) => connectionOf(store, id));
  const found = connected.length > 0 ? connected : named;
  if (found.length <= 1) return found[0];
  const own =
    agent === undefined ? undefined : found.find(({ agentId }) => agentId === findAgent(store, agent).id);
  if (own) return own;
  throw new IntrayError(
    'conflict',
    `Several agents have a contact called "${text}". Say which agent's it is.`,
    {
      field: 'address',
    },
  );
}

/** A contact's address that this one is another spelling of, as `@bo` is. One with a key of its own stays as it is. */
export function contactsSpelling(store: Reader, address: string): string {
  const isContacts = (each: string): boolean => connectionsAt(store, each).length > 0;
  if (isContacts(address) || unconnectedRemote(store, address)?.key) return address;
  return otherSpellings(address).find(isContacts) ?? address;
}

/** The task waits for an introduction that is under way. */
export class Waiting extends Failure {
  constructor(message: string) {
    super('transient', message);
  }
}

/** Why a new task cannot go before an introduction has brought a key. */
export function heldByIntroduction(store: Reader, { row, remote }: Sent): Failure | undefined {
  if (row.remoteTaskId !== null || row.cancelWanted || (row.key ?? remote.key) !== null) return undefined;
  const connection = connectionThrough(store, remote.id);
  const introduction = connection && introductionOf(store, connection.contactId);
  if (!introduction) return undefined;
  const { name } = contactById(store, introduction.contactId);
  if (!isUnderWay(introduction))
    return new Failure('refused', `You are not connected with ${name}. ${introduction.problem}`);
  return new Waiting(
    introduction.state === 'asking'
      ? `It will be sent once ${name} has accepted your request to connect.`
      : `It will be sent once you are connected with ${name}.`,
  );
}
