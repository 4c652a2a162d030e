// Who may call which agent.
import { Refusal } from '../../contract/refusal.ts';
import type { Call, Send } from '../backend.ts';
import type { DirectoryAgent, DirectoryContact } from '../directory.ts';
import type { Arrival } from '../exchange.ts';
import type { Identity } from './credentials.ts';
import type { Roster } from './roster.ts';

export interface Caller {
  agent: DirectoryAgent;
  contact: DirectoryContact;
  key: Call['key'];
  tokenExpiresAt: number | null;
  /** Names the caller's budgets. The owner's secret is in it, so no other owner on a relay can pick the same. */
  budget: string;
  /** Why held mail would not be admitted now. */
  refused?: Send['refused'];
}

const HOW_TO_PRESENT = 'Send it as "Authorization: Bearer KEY" or "X-Agent-API-Key: KEY".';

export function keyNeeded(what = 'This agent takes tasks only from its contacts'): Refusal {
  return new Refusal(
    'unauthenticated',
    `${what}, and the request has no key. Ask the owner for one. ${HOW_TO_PRESENT}`,
  );
}

export function agentNotFound(mend = 'Check the address, and keep its last slash.'): Refusal {
  return new Refusal('agent_not_found', `There is no agent at this address. ${mend}`);
}

function unknownCredentials(isToken: boolean): Refusal {
  return new Refusal(
    'unauthenticated',
    isToken
      ? "The token has expired or was not signed by this inbox's owner. Make a new one with: intray token"
      : `The key is not one of this inbox's. Check that it was copied whole, or ask the owner for a new one. ${HOW_TO_PRESENT}`,
  );
}

/** Why this roster turns the caller away at this time, if it does. */
export function objectionTo(
  { contact, key, tokenExpiresAt }: Omit<Caller, 'agent' | 'budget'>,
  roster: Roster,
  at: number,
): Refusal | null {
  if (key) {
    const record = roster.keysByHash.get(key.record.hash);
    if (record?.revokedAt !== null)
      return new Refusal('unauthenticated', 'The key was revoked. Ask the owner for a new one.');
    if (record.expiresAt !== null && record.expiresAt <= at)
      return new Refusal('unauthenticated', 'The key has expired. Ask the owner for a new one.');
  }
  if (tokenExpiresAt !== null && tokenExpiresAt <= at) return unknownCredentials(true);
  if ((roster.contacts.get(contact.id)?.trust ?? 'blocked') === 'blocked')
    return new Refusal(
      'forbidden',
      "The inbox's owner has blocked this sender. Only they can lift the block.",
    );
  return null;
}

/** Why the agent's policy refuses this caller a new task, if it does. Tasks that exist carry on under any policy. */
export function objectionToNewTask({ agent, contact }: Caller): Refusal | null {
  if (agent.policy === 'closed')
    return new Refusal(
      'forbidden',
      'This agent is closed to new tasks. Try again once its owner has opened it.',
    );
  return agent.policy === 'contacts' && contact.kind === 'anonymous' ? keyNeeded() : null;
}

function callerOf(
  roster: Roster,
  agent: DirectoryAgent,
  contact: DirectoryContact,
  identity: Identity,
): Caller {
  const { key, tokenExpiresAt } = identity.kind === 'known' ? identity : { key: null, tokenExpiresAt: null };
  return {
    agent,
    contact,
    key,
    tokenExpiresAt,
    budget: `${roster.directory.idSecret} ${key?.record.id ?? contact.id}`,
  };
}

export function admit(
  roster: Roster,
  agent: DirectoryAgent | undefined,
  identity: Identity,
  at: number,
): Caller {
  if (identity.kind === 'unknown') throw unknownCredentials(identity.isToken);
  const contact =
    identity.kind === 'known' ? identity.contact : agent && roster.builtInContact('anonymous', agent.id);
  const ownAgent = contact && roster.agents.get(contact.agentId);
  if (!ownAgent) throw agentNotFound();

  const caller = callerOf(roster, ownAgent, contact, identity);
  const objection = objectionTo(caller, roster, at);
  if (objection) throw objection;
  if (agent === ownAgent) return caller;
  const mend = `These credentials are for ${roster.addressOf(ownAgent)} - use that address, with its last slash.`;
  if (!agent || agent.visibility === 'private') throw agentNotFound(mend);
  throw new Refusal('forbidden', `This is another agent's address. ${mend}`);
}

/** Held mail was acknowledged, so it is always given a place, with the reason if it would now be refused. */
export function admitHeld(
  roster: Roster,
  held: NonNullable<Arrival['held']>,
  identity: Identity,
  at: number,
): Caller {
  const agent = roster.agents.get(held.agentId) ?? roster.agentAt(null, null);
  const contact =
    roster.contacts.get(held.contactId) ?? (agent && roster.builtInContact('anonymous', agent.id));
  if (!agent || !contact) throw agentNotFound();

  const caller = callerOf(roster, agent, contact, identity);
  const isProven = identity.kind === 'known' ? identity.contact === contact : contact.kind === 'anonymous';
  if (!isProven || contact.id !== held.contactId) {
    const reason = 'It was sent with a key that this inbox does not know.';
    return { ...caller, key: null, refused: { cause: 'unknown-key', reason } };
  }
  const objection = objectionTo(caller, roster, at);
  return objection ? { ...caller, refused: { cause: 'refused', reason: objection.message } } : caller;
}
