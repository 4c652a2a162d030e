// Tells callers with no key apart, by their source address and by the task that they name.
import type { Caller, RequestContext } from '../../backend.ts';
import { sourceOf } from '../../source.ts';
import type { RequestHead } from '../http-types.ts';
import { denialReason } from './authorize.ts';
import type { DirectoryIndex } from './directory-index.ts';

/** What replaces the caller's own context in a request for a stranger's task. */
export type ServedAs = Partial<Caller & Pick<RequestContext, 'request' | 'isAnonymous'>>;

/** Gives a stranger their source's own `quotaKey`. */
export function fromSource(caller: Caller, { idSecret }: DirectoryIndex, request: RequestHead): Caller {
  if (caller.contact.kind !== 'anonymous') return caller;
  return { ...caller, quotaKey: sourceOf({ idSecret, agent: caller.agent, request }) };
}

/** Whether `inConversation` could change anything for this caller. */
export function mayBeInConversation({ contact }: Caller): boolean {
  return contact.kind === 'anonymous' || contact.firstTaskHash !== undefined;
}

/**
 * Gives what differs in the context of a request that may name a stranger's task. An approved task has limits of
 * its own. A task stays a stranger's after its sender has become a contact, since its id must go on working, so
 * a request for it with their key is served as if it had none.
 */
export async function inConversation(
  given: RequestContext,
  directoryIndex: DirectoryIndex,
  taskId: string | undefined,
): Promise<ServedAs> {
  const contact = directoryIndex.builtInContact('anonymous', given.agent.id);
  if (taskId === undefined || !contact) return {};
  const trusted = directoryIndex.contactWhoSent(taskId);
  if (given.contact !== contact && given.contact !== trusted) return {};
  const denial =
    trusted && denialReason({ ...given, contact: trusted }, directoryIndex, given.request.arrival.at);
  if (denial) throw denial;

  const { method, url, headers, arrival } = given.request;
  const { authorization: _bearer, 'x-agent-api-key': _key, ...others } = headers;
  const request = { method, url, headers: others, arrival };
  const stranger = { contact, request, key: null, isAnonymous: true };
  if (!trusted && !(await given.tenant.backend.isApproved({ ...given, ...stranger }, taskId))) return {};
  const own = `${directoryIndex.directory.idSecret} ${taskId}`;
  return { ...stranger, rateKey: own, quotaKey: own, hasOwnLimits: true };
}

/** Whether the caller draws on its source's share of what all strangers have. */
export const hasShare = ({ contact, hasOwnLimits }: Caller): boolean =>
  contact.kind === 'anonymous' && !hasOwnLimits;
