import { z } from 'zod';
import { policy, profile, visibility } from '../contract/agents.ts';
import { trust } from '../contract/contacts.ts';
import { outOfOffice } from '../contract/out-of-office.ts';

const agent = z.object({
  id: z.string(),
  slug: z.string(),
  aliases: z.array(z.string()),
  /** The effective policy: `open` becomes `contacts` while the `doorClosed` setting is on. */
  policy,
  visibility,
  profile,
  /** It takes requests to connect under the policy `contacts` too. False while the door is closed. */
  introductions: z.boolean().optional(),
  /** The SHA-256 of each invitation's code, and of each nonce that an introduction waits to get back. */
  codes: z.array(z.object({ hash: z.string(), expiresAt: z.number() })).optional(),
  updatedAt: z.number(),
  /** It is closed and private, and is listed only so that its callers can read how their tasks ended. */
  isDeleted: z.literal(true).optional(),
});

/** Every agent has one `anonymous` and one `owner` contact. Names stay on the laptop. */
const contact = z.object({
  id: z.string(),
  agentId: z.string(),
  kind: z.enum(['caller', 'anonymous', 'owner']),
  trust,
  /** 0 is no limit. */
  sendsPerMinute: z.number(),
  readsPerMinute: z.number(),
  /** The contact has used up its room in Requests, so the relay holds no new message from it. */
  isRequestsFull: z.literal(true).optional(),
  /** The `sourceTag` of each source that has used up its share of that room. */
  fullSources: z.array(z.string()).optional(),
  /** SHA-256 of the id of the task that they sent as a stranger, before the owner made them a contact. */
  firstTaskHash: z.string().optional(),
});

const key = z.object({
  id: z.string(),
  contactId: z.string(),
  /** SHA-256 of the secret, in hex. */
  hash: z.string(),
  /** The public half of the pair that the secret derives, in base64url. Replies are sealed to it. */
  sealingKey: z.string(),
  expiresAt: z.number().nullable(),
  revokedAt: z.number().nullable(),
  /** 1 if it was a rotation that revoked it. */
  isRotated: z.number().optional(),
  /** 1 once `expiresAt` has certainly passed, whatever a clock says later. */
  hasExpired: z.number().optional(),
});

/** All that the request handler needs to serve cards and authorize callers for one owner. The laptop publishes it to the relay. */
export const directory = z.object({
  handle: z.string(),
  /** Earlier handles, which the laptop's own listener still answers to. */
  formerHandles: z.array(z.string()),
  /** The configured public base, with no last slash: cards name `<baseUrl>/a2a/<handle>/<slug>/`. */
  baseUrl: z.string(),
  /** Keys the hash behind operation ids. base64url. */
  idSecret: z.string(),
  /** The raw Ed25519 public key that signs the owner's JWTs, in base64url. */
  identityKey: z.string(),
  defaultAgentId: z.string(),
  failedCredentialsPerMinute: z.number(),
  /** Webhook hosts, as `HOST` or `HOST:PORT`, that may be private or plain HTTP. */
  allowedWebhookHosts: z.array(z.string()),
  outOfOffice: outOfOffice.optional(),
  agents: z.array(agent),
  contacts: z.array(contact),
  keys: z.array(key),
});

export type Directory = z.infer<typeof directory>;
export type DirectoryAgent = z.infer<typeof agent>;
export type DirectoryContact = z.infer<typeof contact>;
export type DirectoryKey = z.infer<typeof key>;

/** Whether a stranger with no invitation may ask to connect. */
export const takesIntroductions = ({ policy: current, introductions }: DirectoryAgent): boolean =>
  current === 'open' || (current === 'contacts' && introductions === true);
