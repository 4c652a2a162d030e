// Finds whom a name or a pasted address means.
import { cleanKey, otherSpellings, parseTarget, type Target } from '../../a2a/client/address.ts';
import type { Actor } from '../../contract/api.ts';
import { splitContactLink } from '../../shared/contact-link.ts';
import { IntrayError, messageOf } from '../../shared/errors.ts';
import type { Reader } from '../../sqlite/store.ts';
import { findAgent } from '../directory/agents.ts';
import { connectionOf, connectionsAt } from '../directory/connections.ts';
import { type ContactRow, contactsNamed } from '../directory/contacts.ts';
import { readableAgentIds } from '../tasks/rights.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { remoteById, type RemoteRow, unconnectedRemote } from './rows.ts';

/** With `remote` and `agentId` if a contact was named. */
export interface Recipient extends Target {
  remote?: RemoteRow;
  agentId?: string;
}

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
function contactsSpelling(store: Reader, address: string): string {
  const isContacts = (each: string): boolean => connectionsAt(store, each).length > 0;
  if (isContacts(address) || unconnectedRemote(store, address)?.key) return address;
  return otherSpellings(address).find(isContacts) ?? address;
}

export function resolveTarget(
  { store, directory }: TaskCore,
  pasted: { address: string; key?: string },
): Target {
  const target = parseTarget(
    pasted,
    directory.hasRelay() ? directory.publicAddress(findAgent(store).slug) : null,
  );
  const address = target.key === undefined ? contactsSpelling(store, target.address) : target.address;
  return address === target.address ? target : { ...target, address, given: address };
}

/** Also takes a contact's name or id, and then gives the contact's agent. A name comes before a bare host. */
export function resolveRecipient(
  core: TaskCore,
  pasted: { address: string; key?: string; agent?: string },
  actor: Actor = { kind: 'owner' },
): Recipient {
  const { store } = core;
  if (splitContactLink(pasted.address))
    throw new IntrayError(
      'invalid_params',
      'That is an invitation. Add it as a contact, and then write to their name.',
      {
        field: 'address',
        hint: '`intray contacts add` takes it.',
      },
    );
  const contact = namedContact(store, pasted.address, pasted.agent, actor);
  const connection = contact && connectionOf(store, contact.id);
  if (connection) {
    const remote = remoteById(store, connection.remoteId);
    const { address, given } = remote;
    return { address, given, key: cleanKey(pasted.key), remote, agentId: contact.agentId };
  }
  try {
    return resolveTarget(core, pasted);
  } catch (error) {
    if (contact)
      throw new IntrayError(
        'invalid_params',
        `Intray has no address for ${contact.name}. Connect with them, or join an address to the contact.`,
        {
          field: 'address',
          hint: '`intray contacts add` and `intray contacts join` do that.',
        },
      );
    if (!/^[\p{L}\p{N} '’_-]{1,100}$/u.test(pasted.address)) throw error;
    throw new IntrayError(
      'invalid_params',
      `There is no contact called "${pasted.address}". ${messageOf(error)}`,
      { field: 'address' },
    );
  }
}
