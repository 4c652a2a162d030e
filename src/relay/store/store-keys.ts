// Where each thing is in the store. Whatever a laptop or a caller chose is hashed before it is part of a name.
import { hash } from 'node:crypto';
import type { DirectoryContact } from '../../a2a/directory.ts';

const word = (text: string): string => hash('sha256', text, 'hex').slice(0, 32);

export const FORMAT_KEY = 'relay.format';
/** Exists while `intray relay move` is filling the store. */
export const MOVING_KEY = 'relay.moving';
export const PUBLIC_URL_KEY = 'relay.url';
export const HANDLES = 'handle.';
export const INVITATIONS = 'invitation.';
/** The only prefix with queues under it. */
export const OWNERS = 'owner.';
export const ANONYMOUS_QUEUE = 'anonymous';

export const handleKey = (handle: string): string => HANDLES + handle;
export const invitationKey = (code: string): string => INVITATIONS + word(code);
export const ownerPrefix = (ownerId: string): string => `${OWNERS}${ownerId}.`;
export const directoryKey = (ownerId: string): string => `${ownerPrefix(ownerId)}directory`;
export const replicationCursorKey = (ownerId: string): string => `${ownerPrefix(ownerId)}ledger`;
export const earlierTokensKey = (ownerId: string): string => `${ownerPrefix(ownerId)}tokens`;
export const awayReportKey = (ownerId: string): string => `${ownerPrefix(ownerId)}report`;
export const mailPrefix = (ownerId: string): string => `${ownerPrefix(ownerId)}mail.`;
export const bodiesPrefix = (ownerId: string): string => `${ownerPrefix(ownerId)}body.`;
export const tasksPrefix = (ownerId: string): string => `${ownerPrefix(ownerId)}task.`;
export const contactTasksPrefix = (ownerId: string, contactId: string): string =>
  `${tasksPrefix(ownerId)}${word(contactId)}.`;

/** Names a sender's queue of held mail, which has one order and one quota. All anonymous callers share one. */
export function queueOf(contact: DirectoryContact): string {
  return contact.kind === 'anonymous' ? ANONYMOUS_QUEUE : word(contact.id);
}
