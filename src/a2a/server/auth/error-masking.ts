// Limits what an error reveals to a caller with no key at an agent that is not open.
import type { IntrayError, ErrorCode } from '../../../shared/errors.ts';
import type { DirectoryAgent } from '../../directory.ts';
import { agentNotFound, keyNeeded, newTaskDenialReason } from './authorize.ts';
import type { Caller } from '../../backend.ts';

/** Errors that such a caller sees as they are. Any other is replaced by `maskedError`. */
const UNMASKED_CODES = new Set<ErrorCode>([
  'unsupported_operation',
  'task_not_cancelable',
  'forbidden',
  'quota_exceeded',
  'away',
  'unavailable',
  'outcome_unknown',
  'internal',
]);

/** Such a caller may still reach a task that it sent while the agent was open, so its request is read. */
export function isAnonymousAtNonOpenAgent({ agent, contact }: Caller): boolean {
  return contact.kind === 'anonymous' && agent.policy !== 'open';
}

export function isHiddenFrom(caller: Caller, { code }: IntrayError): boolean {
  if (!isAnonymousAtNonOpenAgent(caller)) return false;
  return !UNMASKED_CODES.has(code) || (code === 'forbidden' && caller.agent.visibility === 'private');
}

/** Why such a caller was really turned away: whatever else was wrong, the policy would not have let it in. */
export function maskedCause(caller: Caller, error: IntrayError): IntrayError {
  return newTaskDenialReason(caller) ?? error;
}

/** A private agent looks like a missing one. */
export function maskedError(agent: DirectoryAgent): IntrayError {
  return agent.visibility === 'private' ? agentNotFound() : keyNeeded();
}
