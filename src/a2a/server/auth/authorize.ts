// Who may call which agent.
import { IntrayError } from '../../../shared/errors.ts';
import type { RequestContext, IncomingSend } from '../../backend.ts';
import type { DirectoryAgent, DirectoryContact } from '../../directory.ts';
import type { Arrival } from '../http-types.ts';
import type { Principal } from './authenticate.ts';
import type { DirectoryIndex } from './directory-index.ts';

export interface Caller {
  agent: DirectoryAgent;
  contact: DirectoryContact;
  key: RequestContext['key'];
  tokenExpiresAt: number | null;
  /** Names the caller's budgets. The owner's secret is in it, so no other owner on a relay can pick the same. */
  quotaKey: string;
  /** Why held mail would not be admitted now. */
  refused?: IncomingSend['refused'];
}

const HOW_TO_PRESENT = 'Send it as "Authorization: Bearer KEY" or "X-Agent-API-Key: KEY".';

export function keyNeeded(what = 'This agent takes tasks only from its contacts'): IntrayError {
  return new IntrayError(
    'unauthenticated',
    `${what}, and the request has no key. Ask the owner for one. ${HOW_TO_PRESENT}`,
  );
}

export function agentNotFound(mend = 'Check the address, and keep its last slash.'): IntrayError {
  return new IntrayError('agent_not_found', `There is no agent at this address. ${mend}`);
}

function unknownCredentials(isToken: boolean): IntrayError {
  return new IntrayError(
    'unauthenticated',
    isToken
      ? "The token has expired or was not signed by this inbox's owner. Make a new one with: intray token"
      : `The key is not one of this inbox's. Check that it was copied whole, or ask the owner for a new one. ${HOW_TO_PRESENT}`,
  );
}

/** Why this roster turns the caller away at this time, if it does. */
export function denialReason(
  { contact, key, tokenExpiresAt }: Omit<Caller, 'agent' | 'budget'>,
  directoryIndex: DirectoryIndex,
  at: number,
): IntrayError | null {
  if (key) {
    const record = directoryIndex.keysByHash.get(key.record.hash);
    if (record?.revokedAt !== null)
      return new IntrayError('unauthenticated', 'The key was revoked. Ask the owner for a new one.');
    if (record.expiresAt !== null && record.expiresAt <= at)
      return new IntrayError('unauthenticated', 'The key has expired. Ask the owner for a new one.');
  }
  if (tokenExpiresAt !== null && tokenExpiresAt <= at) return unknownCredentials(true);
  if ((directoryIndex.contacts.get(contact.id)?.trust ?? 'blocked') === 'blocked')
    return new IntrayError(
      'forbidden',
      "The inbox's owner has blocked this sender. Only they can lift the block.",
    );
  return null;
}

/** Why the agent's policy refuses this caller a new task, if it does. Tasks that exist carry on under any policy. */
export function newTaskDenialReason({ agent, contact }: Caller): IntrayError | null {
  if (agent.policy === 'closed')
    return new IntrayError(
      'forbidden',
      'This agent is closed to new tasks. Try again once its owner has opened it.',
    );
  return agent.policy === 'contacts' && contact.kind === 'anonymous' ? keyNeeded() : null;
}

function callerOf(
  directoryIndex: DirectoryIndex,
  agent: DirectoryAgent,
  contact: DirectoryContact,
  identity: Principal,
): Caller {
  const { key, tokenExpiresAt } = identity.kind === 'known' ? identity : { key: null, tokenExpiresAt: null };
  return {
    agent,
    contact,
    key,
    tokenExpiresAt,
    quotaKey: `${directoryIndex.directory.idSecret} ${key?.record.id ?? contact.id}`,
  };
}

export function authorize(
  directoryIndex: DirectoryIndex,
  agent: DirectoryAgent | undefined,
  identity: Principal,
  at: number,
): Caller {
  if (identity.kind === 'unknown') throw unknownCredentials(identity.isToken);
  const contact =
    identity.kind === 'known'
      ? identity.contact
      : agent && directoryIndex.builtInContact('anonymous', agent.id);
  const ownAgent = contact && directoryIndex.agents.get(contact.agentId);
  if (!ownAgent) throw agentNotFound();

  const caller = callerOf(directoryIndex, ownAgent, contact, identity);
  const objection = denialReason(caller, directoryIndex, at);
  if (objection) throw objection;
  if (agent === ownAgent) return caller;
  const mend = `These credentials are for ${directoryIndex.addressOf(ownAgent)} - use that address, with its last slash.`;
  if (!agent || agent.visibility === 'private') throw agentNotFound(mend);
  throw new IntrayError('forbidden', `This is another agent's address. ${mend}`);
}

/** Held mail was acknowledged, so it is always given a place, with the reason if it would now be refused. */
export function authorizeHeld(
  directoryIndex: DirectoryIndex,
  held: NonNullable<Arrival['held']>,
  identity: Principal,
  at: number,
): Caller {
  const agent = directoryIndex.agents.get(held.agentId) ?? directoryIndex.agentAt(null, null);
  const contact =
    directoryIndex.contacts.get(held.contactId) ??
    (agent && directoryIndex.builtInContact('anonymous', agent.id));
  if (!agent || !contact) throw agentNotFound();

  const caller = callerOf(directoryIndex, agent, contact, identity);
  const isProven = identity.kind === 'known' ? identity.contact === contact : contact.kind === 'anonymous';
  if (!isProven || contact.id !== held.contactId) {
    const reason = 'It was sent with a key that this inbox does not know.';
    return { ...caller, key: null, refused: { cause: 'unknown-key', reason } };
  }
  const objection = denialReason(caller, directoryIndex, at);
  return objection ? { ...caller, refused: { cause: 'refused', reason: objection.message } } : caller;
}
