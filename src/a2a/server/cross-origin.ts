// What a page on another website may do in a visitor's browser: read a card, and nothing else.
import { isIP } from 'node:net';
import { IntrayError } from '../../shared/errors.ts';
import { isLoopback } from '../../shared/loopback.ts';
import type { HeaderMap, RequestHead } from './http-types.ts';
import { bindingAt, isDocument } from './routes.ts';
import { bareHost } from '../../shared/url-host.ts';

export const ANY_ORIGIN = new Map([
  ['access-control-allow-origin', '*'],
  ['access-control-expose-headers', 'ETag'],
]);

export const PREFLIGHT: HeaderMap = {
  'access-control-allow-methods': 'GET, HEAD',
  // The wildcard does not cover Authorization.
  'access-control-allow-headers': '*, Authorization',
  'access-control-max-age': '86400',
};

/** A sandboxed frame sends `null`. An extension or an installed app has a scheme of its own, and is no website. */
const WEB_ORIGIN = /^(?:https?:|null$)/i;

/**
 * An origin that equals `Host` proves nothing, since a website can point its own name at this machine. It is
 * enough only where no DNS is involved.
 */
function isDirect(origin: URL, { host }: HeaderMap): boolean {
  return origin.host === host && (isLoopback(origin.hostname) || isIP(bareHost(origin)) !== 0);
}

function isFromAnotherSite(
  { method, headers }: RequestHead,
  isPublicOrigin: (origin: URL) => boolean,
): boolean {
  const { origin, 'sec-fetch-site': site } = headers;
  // A browser names the origin of every POST, whatever its content type, but not that of an image or a script.
  if (origin === undefined)
    return (
      (site === 'cross-site' || site === 'same-site') &&
      (method !== 'GET' || headers['sec-fetch-dest'] !== 'document')
    );
  if (!WEB_ORIGIN.test(origin)) return false;
  const url = URL.parse(origin);
  return !url || !(isDirect(url, headers) || isPublicOrigin(url));
}

/** Gives `document` for what any origin may read, and throws for a call that another website made. */
export function checkOrigin(
  request: RequestHead,
  isPublicOrigin: (origin: URL) => boolean,
): 'document' | 'call' {
  const { method, url } = request;
  if (method !== 'POST' && isDocument(bindingAt(method === 'OPTIONS' ? 'GET' : method, url)))
    return 'document';
  if (!isFromAnotherSite(request, isPublicOrigin)) return 'call';
  throw new IntrayError(
    'forbidden',
    "This inbox takes no calls from other websites. Use the page at its own address, or call it from a server. If this is that page, the inbox's public URL must be set to the one in the address bar.",
  );
}
