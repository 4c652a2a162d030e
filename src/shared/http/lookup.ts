// DNS lookups for the guarded client.
import type { LookupAddress } from 'node:dns';
import { hostNotAllowed, isPublicAddress } from '../url-guard.ts';

/** Resolves a host name to all of its addresses. */
export type Lookup = (hostname: string) => Promise<LookupAddress[]>;

/** The system has very few threads for lookups, so connections to one name share the one under way. */
export function sharedLookup(lookup: Lookup): Lookup {
  const underWay = new Map<string, Promise<LookupAddress[]>>();
  return (hostname) => {
    const answer = underWay.get(hostname) ?? lookup(hostname).finally(() => underWay.delete(hostname));
    underWay.set(hostname, answer);
    return answer;
  };
}

/** Callers read this error in their delivery log, so it does not say what the name resolved to. */
export function publicOnly(lookup: Lookup): Lookup {
  return async (hostname) => {
    const addresses = await lookup(hostname);
    if (addresses.every(({ address }) => isPublicAddress(address))) return addresses;
    throw hostNotAllowed('forbidden', `${hostname} resolves to an address that is not public.`, hostname);
  };
}
