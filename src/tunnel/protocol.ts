// What a laptop and a relay ask of each other over a channel.
import { createPublicKey, hash, sign, verify } from 'node:crypto';
import { z } from 'zod';
import { LIMITS, MB } from '../shared/limits.ts';
import { slug } from '../contract/names.ts';
import { SECOND } from '../shared/clock.ts';
import { headerMap } from './transport/frames.ts';
import type { KeyPair } from './keys.ts';

export const TUNNEL_VERSION = 1;
/** Dialled with `?version=`. A relay that does not speak that version says so in an HTTP 426. */
export const TUNNEL_PATH = '/tunnel';
/** How often a laptop pings. */
export const HEARTBEAT_MS = 30 * SECOND;

/** The most that one call brings of held mail: the largest request, and the letters that go with it. */
export const MAIL_BYTES = LIMITS.requestBytes + 8 * MB;
export const DIRECTORY_BYTES = 8 * MB;

const rawKey = z.base64url().length(43);

const hello = z.object({
  op: z.literal('hello'),
  /** The host that was dialled. It is signed, so that one relay cannot pass a laptop's proof on to another. */
  host: z.string(),
  handle: slug,
  /** Raised by a restore. */
  epoch: z.int(),
  /** Random at each start, which tells a laptop that dials again from another one with the same identity. */
  instance: z.string().max(64),
  identityKey: rawKey,
  sealingKey: rawKey,
  invite: z.string().optional(),
  signature: z.base64url(),
});
export type Hello = z.infer<typeof hello>;

export const relayCall = z.discriminatedUnion('op', [
  z.object({ op: z.literal('challenge') }),
  hello,
  /** The body is the directory. */
  z.object({ op: z.literal('directory') }),
  /** The body is as `packCopies` makes it. `reset` first deletes every copy. */
  z.object({ op: z.literal('copies'), serial: z.int().min(0), reset: z.boolean() }),
  /** The laptop knows of every revocation, and may be sent requests. */
  z.object({ op: z.literal('ready') }),
  /** Answered once the relay has stopped taking mail and handed over all that it held. */
  z.object({ op: z.literal('leave') }),
]);
export type RelayCall = z.infer<typeof relayCall>;

export const noAnswer = z.null();

export const welcome = z.object({
  /** What the laptop's addresses begin with. */
  baseUrl: z.url({ protocol: /^https?$/ }),
  /** The serial of the last `copies` call that the relay stored in this epoch. */
  published: z.int().nullable(),
  contactCopies: z.int().min(0),
  ownerCopyBytes: z.int().min(0),
});
export type Welcome = z.infer<typeof welcome>;

/** Keys that the relay knows to be dead, though the directory that it was just given has them alive. */
export const directoryReceipt = z.object({ revokedKeyIds: z.array(z.string()) });

/** How many letters the relay holds, and is about to hand over. */
export const readyReceipt = z.object({ waiting: z.int().min(0) });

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
  /**
   * The body is a pack of one contact's letters, oldest first, and empty when the relay has handed over all that
   * it can for now. `done` and `waiting` count all held mail, and `waiting` takes in these letters.
   */
  z.object({ op: z.literal('mail'), done: z.int().min(0), waiting: z.int().min(0) }),
]);
export type LaptopCall = z.infer<typeof laptopCall>;

/** How many of the letters, from the first on, are committed. */
export const mailReceipt = z.object({ delivered: z.int().min(0) });

export function digestOf(bytes: Buffer | string): string {
  return hash('sha256', bytes, 'base64url');
}

type SignedFields = Omit<Hello, 'signature' | 'identityKey' | 'op'>;

function statement(challenge: string, { host, handle, epoch, instance, sealingKey }: SignedFields): Buffer {
  return Buffer.from(
    JSON.stringify(['intray tunnel', TUNNEL_VERSION, challenge, host, handle, epoch, instance, sealingKey]),
  );
}

export function signHello(identity: KeyPair, challenge: string, claim: SignedFields): Hello {
  const signature = sign(null, statement(challenge, claim), identity.privateKey).toString('base64url');
  return { op: 'hello', ...claim, identityKey: identity.publicKey, signature };
}

export function isSigned(greeting: Hello, challenge: string): boolean {
  const key = createPublicKey({
    key: { kty: 'OKP', crv: 'Ed25519', x: greeting.identityKey },
    format: 'jwk',
  });
  return verify(null, statement(challenge, greeting), key, Buffer.from(greeting.signature, 'base64url'));
}
