// Where a request came from, for sharing limits among strangers. A source earns no trust.
import { hash } from 'node:crypto';
import ipaddr from 'ipaddr.js';
import type { RequestContext } from './backend.ts';

/** One home or office has a whole IPv6 /64. */
function networkOf(clientAddress: string | null): string {
  if (!clientAddress || !ipaddr.isValid(clientAddress)) return '';
  return ipaddr.process(clientAddress).toByteArray().slice(0, 8).join();
}

/** It is a hash that is keyed by the owner's secret, so that it may be stored. */
export function sourceOf({
  idSecret,
  agent,
  request,
}: Pick<RequestContext, 'idSecret' | 'agent' | 'request'>): string {
  return hash(
    'sha256',
    `${idSecret.toString('hex')} ${agent.id} ${networkOf(request.arrival.clientAddress)}`,
    'base64url',
  );
}

/** Enough to know a source by, and too little to work out its address from a relay's disk. */
export const sourceTag = (source: string): string => source.slice(0, 3);
