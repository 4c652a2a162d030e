// Who may call which agent.
import { IntrayError, type RefusalCause } from '../../../shared/errors.ts';
import type { AcknowledgedRequest, Caller, Denial } from '../../backend.ts';
import type { DirectoryAgent, DirectoryContact } from '../../directory.ts';
import type { Principal } from './authenticate.ts';
import type { DirectoryIndex } from './directory-index.ts';

const HOW_TO_PRESENT = 'Send it as "Authorization: Bearer KEY" or "X-Agent-API-Key: KEY".';

export function keyNeeded(
  what = 'This agent takes tasks only from its contacts',
  refusal: RefusalCause = 'no_key',
): IntrayError {
  return new IntrayError(
    'unauthenticated',
    `${what}, and the request has no key. Ask the owner for one. ${HOW_TO_PRESENT}`,
    { refusal },
  );
}

export function agentNotFound(
  hint = 'Check the address, and keep its last slash.',
  refusal?: RefusalCause,
): IntrayError {
  return new IntrayError('agent_not_found', `There is no agent at this address. ${hint}`, { refusal });
}

function unknownCredentials(isToken: boolean): IntrayError {
  return new IntrayError(
    'unauthenticated',
    isToken
      ? "The token has expired or was not signed by this inbox's owner. Make a new one with: intray token"
      : `The key is not one of this inbox's. Check that it was copied whole, or ask the owner for a new one. ${HOW_TO_PRESENT}`,
    { refusal: isToken ? 'bad_token' : 'unknown_key' },
  );
}

/** Why the caller is denied at this time: its key is revoked or expired, or its contact is blocked. */
export function denialReason(
  { contact, key, tokenExpiresAt }: Caller,
  directoryIndex: DirectoryIndex,
  at: number,
  isHeld = false,
): IntrayError | null {
  if (key) {
    const record = directoryIndex.keysByHash.get(key.record.hash);
    const isBeforeRotation = isHeld && record?.isRotated && at <= (record.revokedAt ?? 0);
    if (!record || (record.revokedAt !== null && !isBeforeRotation))
      return new IntrayError('unauthenticated', 'The key was revoked. Ask the owner for a new one.', {
        refusal: 'revoked_key',
      });
    if ((record.hasExpired && !isHeld) || (record.expiresAt !== null && record.expiresAt <= at))
      return new IntrayError('unauthenticated', 'The key has expired. Ask the owner for a new one.', {
        refusal: 'expired_key',
      });
  }
  if (tokenExpiresAt !== null && tokenExpiresAt <= at) return unknownCredentials(true);
  if ((directoryIndex.contacts.get(contact.id)?.trust ?? 'blocked') === 'blocked')
    return new IntrayError(
      'forbidden',
      "The inbox's owner has blocked this sender. Only they can lift the block.",
      { refusal: 'blocked' },
    );
  return null;
}

/** The caller as `denialReason` should judge it for this task. A block on a former stranger covers their first task. */
export function asSenderOf(taskId: string, caller: Caller, directoryIndex: DirectoryIndex): Caller {
  const contact = caller.contact.kind === 'anonymous' && directoryIndex.contactWhoSent(taskId);
  return contact ? { ...caller, contact } : caller;
}

/** Why the agent's policy refuses this caller a new task, if it does. Tasks that exist carry on under any policy. */
export function newTaskDenialReason({ agent, contact }: Caller): IntrayError | null {
  if (agent.isDeleted)
    return new IntrayError('forbidden', 'This agent has been deleted, and takes no new tasks.');
  if (agent.policy === 'closed')
    return new IntrayError(
      'forbidden',
      'This agent is closed to new tasks. Try again once its owner has opened it.',
      { refusal: 'agent_closed' },
    );
  return agent.policy === 'contacts' && contact.kind === 'anonymous' ? keyNeeded() : null;
}

function callerOf(
  directoryIndex: DirectoryIndex,
  agent: DirectoryAgent,
  contact: DirectoryContact,
  principal: Principal,
): Caller {
  const { key, tokenExpiresAt } =
    principal.kind === 'known' ? principal : { key: null, tokenExpiresAt: null };
  const { idSecret } = directoryIndex.directory;
  const rateKey = `${idSecret} ${contact.id}`;
  return {
    agent,
    contact,
    key,
    tokenExpiresAt,
    rateKey,
    quotaKey: key ? `${idSecret} ${key.record.id}` : rateKey,
  };
}

export function authorize(
  directoryIndex: DirectoryIndex,
  agent: DirectoryAgent | undefined,
  principal: Principal,
  at: number,
): Caller {
  if (principal.kind === 'unknown') throw unknownCredentials(principal.isToken);
  const contact =
    principal.kind === 'known'
      ? principal.contact
      : agent && directoryIndex.builtInContact('anonymous', agent.id);
  const ownAgent = contact && directoryIndex.agents.get(contact.agentId);
  if (!ownAgent) throw agentNotFound();

  const caller = callerOf(directoryIndex, ownAgent, contact, principal);
  const error = denialReason(caller, directoryIndex, at);
  if (error) throw error;
  if (agent === ownAgent) return caller;
  const hint = `These credentials are for ${directoryIndex.addressOf(ownAgent)} - use that address, with its last slash.`;
  if (!agent || agent.visibility === 'private') throw agentNotFound(hint, 'wrong_address');
  throw new IntrayError('forbidden', `This is another agent's address. ${hint}`, {
    refusal: 'wrong_address',
  });
}

/** The relay already acknowledged this request, so it gets a caller even if denied, along with the reason. */
export function authorizeHeld(
  directoryIndex: DirectoryIndex,
  held: AcknowledgedRequest,
  principal: Principal,
): { caller: Caller; denial?: Denial } {
  const agent = directoryIndex.agents.get(held.agentId) ?? directoryIndex.agentAt(null, null);
  const contact =
    directoryIndex.contacts.get(held.contactId) ??
    (agent && directoryIndex.builtInContact('anonymous', agent.id));
  if (!agent || !contact) throw agentNotFound();

  const caller = callerOf(directoryIndex, agent, contact, principal);
  const isProven = principal.kind === 'known' ? principal.contact === contact : contact.kind === 'anonymous';
  if (!isProven || contact.id !== held.contactId) {
    const reason = 'It was sent with a key that this inbox does not know.';
    return { caller: { ...caller, key: null }, denial: { reason, rejectsTask: false } };
  }
  const { at } = held.request.arrival;
  const sender = asSenderOf(held.taskId, caller, directoryIndex);
  const error = denialReason(sender, directoryIndex, at + (held.clockAheadMs ?? 0), true);
  if (!error) return { caller };
  // Either clock may be the wrong one, so where they disagree the owner decides.
  const rejectsTask = denialReason(sender, directoryIndex, at, true) !== null;
  // At time 0 no key had expired or been rotated, so only a revocation or a block would still deny it.
  const isKeyRetired = caller.key !== null && denialReason(caller, directoryIndex, 0, true) === null;
  return { caller, denial: { reason: error.message, rejectsTask, isKeyRetired } };
}
