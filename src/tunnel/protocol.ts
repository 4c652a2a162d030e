// The calls that a laptop and a relay make to each other. docs/tunnel.md describes the protocol.
import { createPublicKey, hash, sign, verify } from 'node:crypto';
import { z } from 'zod';
import { LIMITS, MB } from '../shared/limits.ts';
import { slug } from '../contract/names.ts';
import { SECOND } from '../shared/clock.ts';
import { headerMap } from './transport/frames.ts';
import type { KeyPair } from './keys.ts';

export const TUNNEL_VERSION = 2;
/** Dialled with `?version=`. A relay that does not speak that version says so in an HTTP 426. */
export const TUNNEL_PATH = '/tunnel';
/** How often a laptop pings. */
export const HEARTBEAT_MS = 30 * SECOND;

/** The largest body of a `mail` call: the largest request, plus the rest of its batch. */
export const MAIL_BYTES = LIMITS.requestBytes + 8 * MB;
export const DIRECTORY_BYTES = 8 * MB;

const rawKey = z.base64url().length(43);

/** A random id that an inbox stores before it sends it, and how far the inbox has come under that id. */
const token = z.object({ id: z.string().max(64), position: z.int().min(0) });
export type Token = z.infer<typeof token>;

/** How many messages the inbox has taken in under the token. */
const received = z.int().min(0);

/** `since` is when the relay first got it. */
const relayToken = token.extend({ received, since: z.number() });
export type RelayToken = z.infer<typeof relayToken>;

/** How many tokens the relay remembers, besides the present one. */
export const EARLIER_TOKENS = 500;

/** Whether an inbox that wrote one token has all that the other stands for. */
export function covers(written: Token, held: Token): boolean {
  return written.id === held.id && written.position >= held.position;
}

const hello = z.object({
  op: z.literal('hello'),
  /** The host that was dialled. It is signed, so that one relay cannot pass a laptop's proof on to another. */
  host: z.string(),
  handle: slug,
  token: token.extend({ received }),
  /** The inbox gets the handle only if one of these covers the token that the relay holds. */
  wrote: z.array(token),
  /** The owner has given this inbox the handle, although it is behind. */
  overrule: z.boolean(),
  /** These two stand in for `wrote` while the relay holds no token, as after an upgrade from 0.1.0. */
  epoch: z.int(),
  serial: z.int(),
  identityKey: rawKey,
  sealingKey: rawKey,
  invite: z.string().optional(),
  signature: z.base64url(),
});
export type Hello = z.infer<typeof hello>;

export const relayCall = z.discriminatedUnion('op', [
  z.object({ op: z.literal('challenge') }),
  hello,
  /** The inbox has come further under the token of its hello. */
  z.object({ op: z.literal('token'), position: z.int().min(0), received }),
  /** Answered once the relay has made its `replicas` and `restrictions` calls. */
  z.object({ op: z.literal('recover') }),
  /** The body is the directory. */
  z.object({ op: z.literal('directory') }),
  /** The body is task replicas, as `packReplicas` makes it. `reset` first deletes every replica. */
  z.object({ op: z.literal('copies'), serial: z.int().min(0), reset: z.boolean() }),
  /** The laptop knows of every revocation, and may be sent requests. Its clock is this far ahead of the relay's. */
  z.object({ op: z.literal('ready'), clockAheadMs: z.number().min(0) }),
  /** Answered once the mail that is held now, from this contact or from all, has been handed over or is stuck. */
  z.object({ op: z.literal('collect'), contactId: z.string().nullable() }),
  /** Answered with the time by the relay's clock. */
  z.object({ op: z.literal('time') }),
  /** Answered with the away report, which the relay then forgets. */
  z.object({ op: z.literal('report') }),
  /** Answered once the relay has stopped taking mail and handed over all that it held. */
  z.object({ op: z.literal('leave') }),
]);
export type RelayCall = z.infer<typeof relayCall>;

export const noAnswer = z.null();

const welcome = z.object({
  /** What the laptop's addresses begin with. */
  baseUrl: z.url({ protocol: /^https?$/ }),
  /** The serial of the last `copies` call that the relay stored. */
  published: z.int().nullable(),
  /** The time by the relay's clock. */
  now: z.number(),
  contactCopies: z.int().min(0),
  ownerCopyBytes: z.int().min(0),
});
export type Welcome = z.infer<typeof welcome>;

/** With `held`, the laptop has not got the handle, and may say hello again. The last one is the relay's present token. */
export const helloAnswer = z.union([
  welcome,
  welcome.pick({ baseUrl: true }).extend({ held: z.array(relayToken) }),
]);
export type HelloAnswer = z.infer<typeof helloAnswer>;

/** Keys that the relay remembers as revoked or expired, though the directory that it was just given lists them as valid. */
export const directoryAnswer = z.object({
  revokedKeyIds: z.array(z.string()),
  expiredKeyIds: z.array(z.string()),
});
export type DirectoryAnswer = z.infer<typeof directoryAnswer>;

/** When each key ends, by its hash, and each contact that is not trusted, by its id. */
export const restrictions = z.object({
  expiries: z.array(z.tuple([z.string(), z.int()])),
  trust: z.array(z.tuple([z.string(), z.enum(['screened', 'blocked'])])),
});
export type Restrictions = z.infer<typeof restrictions>;

/** How many requests the relay holds, and is about to deliver. */
export const readyAnswer = z.object({ waiting: z.int().min(0) });

/** The contacts whose held mail the laptop cannot take yet. */
export const collectAnswer = z.object({ stuckContactIds: z.array(z.string()) });

export const requestHead = z.object({
  method: z.string(),
  url: z.string(),
  headers: headerMap,
  arrival: z.object({ at: z.number(), nonce: z.string(), clientAddress: z.string().nullable() }),
});
export type RequestHead = z.infer<typeof requestHead>;

export const requestCall = requestHead.extend({ op: z.literal('request') });

export const laptopCall = z.discriminatedUnion('op', [
  requestCall,
  /** These two answer `recover`. The body is a pack of replicas' boxes, or the restrictions as JSON. */
  z.object({ op: z.enum(['replicas', 'restrictions']) }),
  /**
   * The body is a pack of one sender's held requests, oldest first, or empty when the relay has delivered all that
   * it can for now. `done` and `waiting` count all held mail, and `waiting` includes this batch.
   * With `isChunked`, the pack is one request and then the chunks of its body.
   */
  z.object({
    op: z.literal('mail'),
    done: z.int().min(0),
    waiting: z.int().min(0),
    /** The same whenever the same body is offered, so that its download can resume. */
    batch: z.hex().length(32),
    isChunked: z.boolean(),
  }),
]);
export type LaptopCall = z.infer<typeof laptopCall>;

export type MailCall = Extract<LaptopCall, { op: 'mail' }>;

/** How many requests of the batch, from the first on, the laptop has committed. */
export const mailAnswer = z.object({ delivered: z.int().min(0) });

export function digestOf(bytes: Buffer | string): string {
  return hash('sha256', bytes, 'base64url');
}

type SignedFields = Omit<Hello, 'signature' | 'identityKey' | 'op'>;

function signedBytes(challenge: string, fields: SignedFields): Buffer {
  const { host, handle, wrote, overrule, epoch, serial, sealingKey } = fields;
  const tokens = [fields.token, ...wrote].map(({ id, position }) => [id, position]);
  const signed = [challenge, host, handle, tokens, overrule, epoch, serial, sealingKey];
  return Buffer.from(JSON.stringify(['intray tunnel', TUNNEL_VERSION, ...signed]));
}

export function signHello(identity: KeyPair, challenge: string, fields: SignedFields): Hello {
  const signature = sign(null, signedBytes(challenge, fields), identity.privateKey).toString('base64url');
  return { op: 'hello', ...fields, identityKey: identity.publicKey, signature };
}

export function isSigned(message: Hello, challenge: string): boolean {
  const key = createPublicKey({
    key: { kty: 'OKP', crv: 'Ed25519', x: message.identityKey },
    format: 'jwk',
  });
  return verify(null, signedBytes(challenge, message), key, Buffer.from(message.signature, 'base64url'));
}
