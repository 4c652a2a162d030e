import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import { displayName } from './names.ts';
import { byId, id, nothing, procedure } from './procedure.ts';
import type { ErrorCode, RefusalCause } from '../shared/errors.ts';
import type { Sender } from './tasks.ts';

export const trust = z.enum(['trusted', 'screened', 'blocked']);
export type Trust = z.infer<typeof trust>;

export interface Key {
  id: string;
  contactId: string;
  /** The contact's name. */
  name: string;
  agent: string;
  prefix: string;
  createdAt: number;
  lastUsedAt: number | null;
  expiresAt: number | null;
  revokedAt: number | null;
}

/** The direction from the owner to a contact, and how far an introduction has come. */
export interface Connection {
  address: string;
  /**
   * `asking` waits for them to accept. `proving` waits for the two inboxes to confirm each other and swap keys.
   * `ended` is a connection that they have removed.
   */
  state: 'asking' | 'proving' | 'connected' | 'declined' | 'failed' | 'ended';
  /** False while the address is only what a request claimed. */
  isProved: boolean;
  /** Why the last try failed, or why the introduction ended. */
  problem: string | null;
  /** The owner can write to them. */
  canWrite: boolean;
  /** They can write to the owner. */
  canReceive: boolean;
}

export interface Contact extends Sender {
  agent: string;
  trust: Trust;
  /** 0 means no limit. */
  sendsPerMinute: number;
  readsPerMinute: number;
  /** How long a blocking send waits for the answer; null leaves it to the responder's setting. */
  waitSeconds: number | null;
  createdAt: number;
  taskCount: number;
  keys: Key[];
  /** Null if the owner has no address to write to them at. */
  connection: Connection | null;
}

/** A key with its secret, which is returned only when the key is created. */
export interface NewKey {
  id: string;
  key: string;
  address: string;
  contactId: string;
  name: string;
  expiresAt: number | null;
}

export interface RejectedRequestRecord {
  id: number;
  /** The time of the latest of `count` identical rejected requests. */
  at: number;
  count: number;
  code: ErrorCode;
  cause: RefusalCause | null;
  /** The true cause in words for the owner, which may be more than the caller was told. */
  reason: string;
  agent: string | null;
  contactId: string | null;
  contact: string | null;
  keyPrefix: string | null;
  clientAddress: string | null;
}

const perMinute = z.int().min(0).max(1e9);
const terms = z.object({
  sendsPerMinute: perMinute.optional(),
  readsPerMinute: perMinute.optional(),
  waitSeconds: z
    .number()
    .min(0)
    .max(LIMITS.longestWaitMs / 1000)
    .nullable()
    .optional(),
  /** A label such as `@bo/main`. */
  address: z.string().trim().max(300).nullable().optional(),
});
const expiresAt = z.int().nullable().default(null);

export const contactProcedures = {
  /** Lists the named contacts, then each agent's anonymous contact. */
  'contacts.list': procedure('owner', z.object({ agent: id.optional() })).returns<Contact[]>(),
  /** `id` is an id or a name. */
  'contacts.set': procedure(
    'owner',
    terms.extend({ id, name: displayName.optional(), trust: trust.optional() }),
  ).returns<Contact>(),
  /**
   * Trusts the sender of task `id`. An anonymous sender becomes a new contact called `name` with a new key,
   * which `offer` sends to them in the open task. For a screened contact the result is null. A blocked one needs `unblock`.
   */
  'contacts.trustSender': procedure(
    'owner',
    z.object({
      id,
      name: displayName.optional(),
      offer: z.boolean().default(false),
      unblock: z.boolean().default(false),
    }),
  ).returns<NewKey | null>(),
  'keys.list': procedure('owner', nothing).returns<Key[]>(),
  'keys.create': procedure(
    'owner',
    terms.extend({
      name: displayName,
      agent: id.optional(),
      screened: z.boolean().default(false),
      addKey: z.boolean().default(false),
      expiresAt,
    }),
  ).returns<NewKey>(),
  /**
   * A new key for the same contact. The old one works for `graceSeconds` more.
   * With no `expiresAt`, the new key lasts as long as the old one was given.
   */
  'keys.rotate': procedure(
    'owner',
    byId.extend({ graceSeconds: z.int().min(0).default(0), expiresAt: z.int().nullable().optional() }),
  ).returns<NewKey>(),
  'keys.revoke': procedure('owner', byId).returns<Key>(),
  /** A short-lived JWT that acts as the owner's own contact on the A2A endpoint. */
  'keys.ownerToken': procedure(
    'owner',
    z.object({
      agent: id.optional(),
      seconds: z
        .int()
        .min(1)
        .max(LIMITS.longestOwnerTokenMs / 1000)
        .default(LIMITS.ownerTokenMs / 1000),
    }),
  ).returns<{ token: string; address: string; expiresAt: number }>(),
  /** Newest first. */
  'refusals.list': procedure('owner', nothing).returns<RejectedRequestRecord[]>(),
};
