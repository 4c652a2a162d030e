import { jwtVerify } from 'jose';
import { hashKey } from '../../../shared/key-hash.ts';
import { LIMITS } from '../../../shared/limits.ts';
import { HOUR, SECOND } from '../../../shared/clock.ts';
import type { Caller } from '../../backend.ts';
import type { DirectoryContact } from '../../directory.ts';
import type { HeaderMap, RequestHead } from '../http-types.ts';
import type { DirectoryIndex } from './directory-index.ts';

/** What a request's credentials prove. Revocation, expiry and blocking are checked in authorize.ts. */
export type Principal =
  | { kind: 'none' }
  | { kind: 'unknown'; isToken: boolean }
  | { kind: 'known'; contact: DirectoryContact; key: Caller['key']; tokenExpiresAt: number | null };

const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;
/** The relay's clock may be behind the laptop's, which signs. */
const CLOCK_SKEW_MS = HOUR;

/** The key's own header comes first, since a proxy on the way may use `Authorization` for itself. */
export function presentedSecret(headers: HeaderMap): string | undefined {
  const apiKey = headers['x-agent-api-key'];
  return (apiKey || (headers.authorization ?? apiKey))?.replace(/^\s*bearer\s/i, '').trim();
}

async function authenticateOwner(
  directoryIndex: DirectoryIndex,
  token: string,
  at: number,
): Promise<Principal> {
  const key = { kty: 'OKP', crv: 'Ed25519', x: directoryIndex.directory.identityKey };
  const options = { algorithms: ['EdDSA'], issuer: 'intray', currentDate: new Date(at) };
  const claims = await jwtVerify(token, key, options).then(
    ({ payload }) => payload,
    () => null,
  );
  const tokenExpiresAt = (claims?.exp ?? Infinity) * SECOND;
  const contact = claims && directoryIndex.builtInContact('owner', String(claims.aud));
  if (!contact || tokenExpiresAt > at + LIMITS.longestOwnerTokenMs + CLOCK_SKEW_MS)
    return { kind: 'unknown', isToken: true };
  return { kind: 'known', contact, key: null, tokenExpiresAt };
}

export function authenticate(
  directoryIndex: DirectoryIndex,
  { headers, arrival }: Pick<RequestHead, 'headers' | 'arrival'>,
): Principal | Promise<Principal> {
  const secret = presentedSecret(headers);
  if (secret === undefined) return { kind: 'none' };
  if (JWT.test(secret)) return authenticateOwner(directoryIndex, secret, arrival.at);
  const record = directoryIndex.keysByHash.get(hashKey(secret));
  const contact = record && directoryIndex.contacts.get(record.contactId);
  if (!contact) return { kind: 'unknown', isToken: false };
  return { kind: 'known', contact, key: { record, secret }, tokenExpiresAt: null };
}
