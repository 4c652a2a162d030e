import { jwtVerify } from 'jose';
import { hashKey } from '../../contract/key-hash.ts';
import { LIMITS } from '../../contract/limits.ts';
import { HOUR, SECOND } from '../../contract/time.ts';
import type { Call } from '../backend.ts';
import type { DirectoryContact } from '../directory.ts';
import type { HeaderMap, IncomingRequest } from '../exchange.ts';
import type { Roster } from './roster.ts';

/** What a request's credentials prove. Whether they still hold is judged apart, and more than once. */
export type Identity =
  | { kind: 'none' }
  | { kind: 'unknown'; isToken: boolean }
  | { kind: 'known'; contact: DirectoryContact; key: Call['key']; tokenExpiresAt: number | null };

const JWT = /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/;
/** The relay's clock may be behind the laptop's, which signs. */
const CLOCK_SKEW_MS = HOUR;

/** The key's own header comes first, since a proxy on the way may use `Authorization` for itself. */
export function presentedSecret(headers: HeaderMap): string | undefined {
  const apiKey = headers['x-agent-api-key'];
  return (apiKey || (headers.authorization ?? apiKey))?.replace(/^\s*bearer\s/i, '').trim();
}

async function identifyOwner(roster: Roster, token: string, at: number): Promise<Identity> {
  const key = { kty: 'OKP', crv: 'Ed25519', x: roster.directory.identityKey };
  const options = { algorithms: ['EdDSA'], issuer: 'intray', currentDate: new Date(at) };
  const claims = await jwtVerify(token, key, options).then(
    ({ payload }) => payload,
    () => null,
  );
  const tokenExpiresAt = (claims?.exp ?? Infinity) * SECOND;
  const contact = claims && roster.builtInContact('owner', String(claims.aud));
  if (!contact || tokenExpiresAt > at + LIMITS.longestOwnerTokenMs + CLOCK_SKEW_MS)
    return { kind: 'unknown', isToken: true };
  return { kind: 'known', contact, key: null, tokenExpiresAt };
}

export function identify(
  roster: Roster,
  { headers, arrival }: Pick<IncomingRequest, 'headers' | 'arrival'>,
): Identity | Promise<Identity> {
  const secret = presentedSecret(headers);
  if (secret === undefined) return { kind: 'none' };
  if (JWT.test(secret)) return identifyOwner(roster, secret, arrival.at);
  const record = roster.keysByHash.get(hashKey(secret));
  const contact = record && roster.contacts.get(record.contactId);
  if (!contact) return { kind: 'unknown', isToken: false };
  return { kind: 'known', contact, key: { record, secret }, tokenExpiresAt: null };
}
