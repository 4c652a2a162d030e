// Callers with no key, at an agent that is not open.
import type { IntrayError, ErrorCode } from '../../../shared/errors.ts';
import type { DirectoryAgent } from '../../directory.ts';
import { agentNotFound, type Caller, keyNeeded } from './authorize.ts';

/** What they may learn. Anything else comes down to the missing key. */
const TOLD_TO_STRANGERS = new Set<ErrorCode>([
  'unsupported_operation',
  'task_not_cancelable',
  'forbidden',
  'quota_exceeded',
  'away',
  'unavailable',
  'internal',
]);

/** Such a caller may still reach a task that it sent while the agent was open, so its request is read. */
export function isAnonymousAtNonOpenAgent({ agent, contact }: Caller): boolean {
  return contact.kind === 'anonymous' && agent.policy !== 'open';
}

export function isHiddenFrom(caller: Caller, { code }: IntrayError): boolean {
  if (!isAnonymousAtNonOpenAgent(caller)) return false;
  return !TOLD_TO_STRANGERS.has(code) || (code === 'forbidden' && caller.agent.visibility === 'private');
}

/** What they are told instead. A private agent does not admit to being there. */
export function maskedError(agent: DirectoryAgent): IntrayError {
  return agent.visibility === 'private' ? agentNotFound() : keyNeeded();
}
