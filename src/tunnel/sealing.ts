// HPKE (RFC 9180) in base mode, one message a context: DHKEM(X25519, HKDF-SHA256), HKDF-SHA256, AES-256-GCM.
// It is put together from node:crypto because the WebCrypto libraries take several times as long for each
// message, which a backlog of thousands would feel. The tests open each one's output with the other.
import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
} from 'node:crypto';
import { pack, unpack } from './pack.ts';
import { NO_BYTES } from '../shared/bytes.ts';
import type { KeyPair } from './keys.ts';

const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const KEM_SUITE = Buffer.from('HPKE-v1KEM\x00\x20');
const HPKE_SUITE = Buffer.from('HPKE-v1HPKE\x00\x20\x00\x01\x00\x02');

function hmac(key: Buffer, ...parts: (Buffer | string)[]): Buffer {
  return parts.reduce((mac, part) => mac.update(part), createHmac('sha256', key)).digest();
}

function extract(suite: Buffer, salt: Buffer, label: string, material: Buffer): Buffer {
  return hmac(salt, suite, label, material);
}

/** HKDF-Expand, for outputs no longer than one hash. */
function expand(suite: Buffer, key: Buffer, label: string, info: Buffer, length: number): Buffer {
  return hmac(key, Buffer.of(0, length), suite, label, info, '\x01').subarray(0, length);
}

/** The key schedule's context for base mode with no `info`. */
const SCHEDULE = Buffer.concat([
  Buffer.of(0),
  extract(HPKE_SUITE, NO_BYTES, 'psk_id_hash', NO_BYTES),
  extract(HPKE_SUITE, NO_BYTES, 'info_hash', NO_BYTES),
]);

type CipherKey = [key: Buffer, nonce: Buffer];

function schedule(privateKey: KeyObject, peer: string, encapsulated: Buffer, recipient: string): CipherKey {
  const publicKey = createPublicKey({ key: { kty: 'OKP', crv: 'X25519', x: peer }, format: 'jwk' });
  const agreed = extract(KEM_SUITE, NO_BYTES, 'eae_prk', diffieHellman({ privateKey, publicKey }));
  const context = Buffer.concat([encapsulated, Buffer.from(recipient, 'base64url')]);
  const shared = expand(KEM_SUITE, agreed, 'shared_secret', context, KEY_BYTES);
  const secret = extract(HPKE_SUITE, shared, 'secret', NO_BYTES);
  return [
    expand(HPKE_SUITE, secret, 'key', SCHEDULE, KEY_BYTES),
    expand(HPKE_SUITE, secret, 'base_nonce', SCHEDULE, NONCE_BYTES),
  ];
}

function encrypt([key, nonce]: CipherKey, plain: Buffer, label: string): Buffer[] {
  const cipher = createCipheriv('aes-256-gcm', key, nonce).setAAD(Buffer.from(label));
  return [cipher.update(plain), cipher.final(), cipher.getAuthTag()];
}

function decrypt([key, nonce]: CipherKey, sealed: Buffer, label: string): Buffer {
  const cipher = createDecipheriv('aes-256-gcm', key, nonce, { authTagLength: TAG_BYTES });
  cipher.setAAD(Buffer.from(label)).setAuthTag(sealed.subarray(-TAG_BYTES));
  const plain = cipher.update(sealed.subarray(0, -TAG_BYTES));
  cipher.final();
  return plain;
}

/** `label` is authenticated with the message, so that it cannot be passed off as another. */
export function seal(publicKey: string, plain: Buffer, label: string): Buffer {
  const ephemeral = generateKeyPairSync('x25519', {
    publicKeyEncoding: { format: 'jwk' },
  } as object) as unknown as {
    privateKey: KeyObject;
    publicKey: { x: string };
  };
  const encapsulated = Buffer.from(ephemeral.publicKey.x, 'base64url');
  const key = schedule(ephemeral.privateKey, publicKey, encapsulated, publicKey);
  return Buffer.concat([encapsulated, ...encrypt(key, plain, label)]);
}

/** Throws for another recipient, another label or a changed byte. */
export function unseal(pair: KeyPair, sealed: Buffer, label: string): Buffer {
  const encapsulated = sealed.subarray(0, KEY_BYTES);
  const key = schedule(pair.privateKey, encapsulated.toString('base64url'), encapsulated, pair.publicKey);
  return decrypt(key, sealed.subarray(KEY_BYTES), label);
}

// A box is content under a random key, and that key sealed to each recipient: a pack of the content and
// then one slot for each, which is the recipient's public key and the sealed key.

const SLOT_LABEL = 'intray box';
const recipientOf = (slot: Buffer): string => slot.toString('base64url', 0, KEY_BYTES);

export type SealBox = (plain: Buffer, label: string) => Buffer;

/** The boxes of one sealer share a key, so a batch pays for the public-key work once. */
export function boxSealer(publicKeys: string[]): SealBox {
  const key = randomBytes(KEY_BYTES);
  const slots = publicKeys.map((to) =>
    Buffer.concat([Buffer.from(to, 'base64url'), seal(to, key, SLOT_LABEL)]),
  );
  return (plain, label) => {
    const nonce = randomBytes(NONCE_BYTES);
    return pack([Buffer.concat([nonce, ...encrypt([key, nonce], plain, label)]), ...slots]);
  };
}

/** Null for an empty box, and for one that is not sealed to this pair. */
export type UnsealBox = (box: Buffer, label: string) => Buffer | null;

/** Remembers the last box's key, so a run of boxes from one sealer pays for the public-key work once. */
export function boxUnsealer(pair: KeyPair): UnsealBox {
  let last: { slot: Buffer; key: Buffer } | undefined;
  return (box, label) => {
    const [content, ...slots] = unpack(box);
    const slot = slots.find((each) => recipientOf(each) === pair.publicKey);
    if (!content || !slot) return null;
    if (!last?.slot.equals(slot))
      last = { slot: Buffer.from(slot), key: unseal(pair, slot.subarray(KEY_BYTES), SLOT_LABEL) };
    return decrypt([last.key, content.subarray(0, NONCE_BYTES)], content.subarray(NONCE_BYTES), label);
  };
}

export function unsealBox(pair: KeyPair, box: Buffer, label: string): Buffer | null {
  return boxUnsealer(pair)(box, label);
}

/** Removes these keys' slots from a box. The result is empty if no recipient is left. */
export function withoutRecipients(box: Buffer, publicKeys: Set<string>): Buffer {
  const [content, ...slots] = unpack(box);
  const kept = slots.filter((slot) => !publicKeys.has(recipientOf(slot)));
  return content && kept.length > 0 ? pack([content, ...kept]) : NO_BYTES;
}

// A large body is sealed in chunks under a random key, as in the STREAM construction. A chunk's nonce holds its number
// and whether it is the last, so chunks that are reordered, dropped or cut short do not open.

const CHUNK_LABEL = 'intray chunk';

export interface ChunkPlace {
  number: number;
  isLast: boolean;
}

export const newChunkKey = (): Buffer => randomBytes(KEY_BYTES);

function chunkNonce({ number, isLast }: ChunkPlace): Buffer {
  const nonce = Buffer.alloc(NONCE_BYTES);
  nonce.writeUInt32BE(number, NONCE_BYTES - 5);
  nonce.writeUInt8(Number(isLast), NONCE_BYTES - 1);
  return nonce;
}

export function sealChunk(key: Buffer, place: ChunkPlace, plain: Buffer): Buffer {
  return Buffer.concat(encrypt([key, chunkNonce(place)], plain, CHUNK_LABEL));
}

/** Throws for another key, another place or a changed byte. */
export function unsealChunk(key: Buffer, place: ChunkPlace, sealed: Buffer): Buffer {
  return decrypt([key, chunkNonce(place)], sealed, CHUNK_LABEL);
}
