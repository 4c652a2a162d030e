import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import type { Contact } from './contacts.ts';
import { displayName } from './names.ts';
import { target } from './outbound.ts';
import { byId, id, nothing, procedure } from './procedure.ts';
import { seen } from './tasks.ts';

/** Whom the owner would connect with, by accepting a request or by adding what they pasted. */
export interface Candidate {
  /** Null for an asker with no public address, to whom the owner will not be able to write. */
  address: string | null;
  /** What the contact is called, or will be. */
  name: string;
  /** The contact that already has this address, and that would be connected again. */
  contactId: string | null;
  /** Other contacts that could be mistaken for this one. */
  lookAlikes: Pick<Contact, 'id' | 'name' | 'address'>[];
}

export interface AddPreview extends Candidate {
  /** `key` is a plain key block, which lets the owner write and asks nothing of the other side. */
  kind: 'invitation' | 'address' | 'key';
  /** Only the owner will be able to write: they have no public address, or pasted a key. */
  isOneWay: boolean;
}

export interface Invitation {
  id: string;
  agent: string;
  /** What whoever uses it will be called. Null takes their handle. */
  name: string | null;
  createdAt: number;
  expiresAt: number;
}

/** An invitation with its link, which is returned only when it is made. */
export interface NewInvitation extends Invitation {
  link: string;
  /** The owner has no public address, so the link works on this computer only. */
  isLocalOnly: boolean;
}

/** An address, `@handle`, an invitation link, a plain key block, or the name of a contact to connect with again. */
const pasted = target.extend({ agent: id.optional() });
const terms = { name: displayName.optional(), screened: z.boolean().default(false) };

export const introductionProcedures = {
  /** Calls nobody, so it can follow what is being typed. */
  'contacts.preview': procedure('owner', pasted).returns<AddPreview>(),
  /** Reads their card, and returns while the request is on its way. `connection` then follows it. */
  'contacts.add': procedure(
    'owner',
    pasted.extend({
      ...terms,
      note: z.string().trim().max(LIMITS.introductionNoteCharacters).default(''),
    }),
  ).returns<Contact>(),
  /** Waits at most `ms` until an introduction is over, has met a problem or is in the other owner's hands. */
  'contacts.wait': procedure(
    'owner',
    byId.extend({ ms: z.int().min(0).max(LIMITS.longestWaitMs) }),
  ).returns<Contact>(),
  /** `id` is a task that has an `introduction`, here and in the next two. */
  'contacts.request': procedure('owner', byId).returns<Candidate>(),
  'contacts.accept': procedure('owner', z.object({ id, seen, ...terms })).returns<Contact>(),
  /** `block` makes a blocked contact of the claimed address, whose later requests are declined unseen. */
  'contacts.decline': procedure('owner', z.object({ id, seen, block: z.boolean().default(false) })).returns(),
  /** Makes an address that the owner writes to the contact's own, with its key and its history. */
  'contacts.join': procedure('owner', target.extend({ id })).returns<Contact>(),
  /** Revokes their keys, forgets the owner's key there, cancels unsent mail and tells their inbox. Their tasks stay. */
  'contacts.remove': procedure('owner', byId).returns(),

  'contacts.invite': procedure(
    'owner',
    z.object({
      ...terms,
      agent: id.optional(),
      lastsMs: z.int().min(1).max(LIMITS.introductionMs).default(LIMITS.invitationMs),
    }),
  ).returns<NewInvitation>(),
  /** Those that are neither used nor expired, oldest first. */
  'contacts.invitations': procedure('owner', nothing).returns<Invitation[]>(),
  /** `id` may also be the link. */
  'contacts.withdraw': procedure('owner', z.object({ id: z.string().trim().min(1) })).returns(),
};
