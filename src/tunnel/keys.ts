import { createPrivateKey, hkdfSync, type KeyObject } from 'node:crypto';

export interface KeyPair {
  privateKey: KeyObject;
  /** Raw, in base64url. */
  publicKey: string;
}

// The PKCS #8 header that goes before a raw 32-byte key (RFC 8410).
const X25519_HEADER = Buffer.from('302e020100300506032b656e04220420', 'hex');
const ED25519_HEADER = Buffer.from('302e020100300506032b657004220420', 'hex');

function derive(header: Buffer, secret: string, purpose: string): KeyPair {
  const seed = Buffer.from(hkdfSync('sha256', secret, '', purpose, 32));
  const privateKey = createPrivateKey({ key: Buffer.concat([header, seed]), format: 'der', type: 'pkcs8' });
  return { privateKey, publicKey: privateKey.export({ format: 'jwk' }).x as string };
}

/** The X25519 pair of a contact's key, or of a laptop's identity secret. */
export function sealingKeyPair(secret: string): KeyPair {
  return derive(X25519_HEADER, secret, 'intray sealing key');
}

/** The Ed25519 pair with which a laptop proves its handle and signs the owner's JWTs. */
export function signingKeyPair(identitySecret: string): KeyPair {
  return derive(ED25519_HEADER, identitySecret, 'intray signing key');
}
