// Which addresses Intray will connect to when someone else chose them.
import ipaddr from 'ipaddr.js';
import { type ErrorCode, IntrayError } from './errors.ts';
import { hostAndPort } from './url-host.ts';

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');
/** A name with one label, or under a suffix that only a local network resolves. */
const LOCAL_NAME = /^[^.]*$|\.(?:localhost|local|localdomain|internal|lan|home\.arpa)$/;

export function isPublicAddress(ip: string): boolean {
  if (!ipaddr.isValid(ip)) return false;
  const address = ipaddr.process(ip);
  // ipaddr.js calls all unassigned IPv6 space unicast, `::7f00:1` included.
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || address.match(GLOBAL_IPV6));
}

/** Entries are `HOST` (any port) or `HOST:PORT`, with the host as `URL.hostname` writes it. */
export function isAllowedHost(url: URL | string, allowedHosts: readonly string[]): boolean {
  const parsed = new URL(url);
  return allowedHosts.includes(parsed.hostname) || allowedHosts.includes(hostAndPort(parsed));
}

function isPlainlyPrivate(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$|\.+$/g, '');
  return ipaddr.isValid(host) ? !isPublicAddress(host) : LOCAL_NAME.test(host);
}

/** The error for a host that only the owner's list of private hosts could admit. */
export function hostNotAllowed(code: ErrorCode, cause: string, host: string, field?: string): IntrayError {
  return new IntrayError(code, `${cause} The inbox's owner can allow it.`, {
    field,
    refusal: 'private_webhook',
    hint: `The command is: intray webhooks allow ${host}`,
  });
}

/** Rejects a URL by its text alone. What its name resolves to is checked on each connection. */
export function checkTarget(target: URL | string, allowedHosts: readonly string[], field = 'url'): URL {
  const invalidUrl = (reason: string): IntrayError => new IntrayError('invalid_params', reason, { field });
  const url = URL.parse(target);
  if (!url || (url.protocol !== 'https:' && url.protocol !== 'http:'))
    throw invalidUrl('The URL must be a whole https address, such as https://example.org/hook.');
  if (url.username || url.password)
    throw invalidUrl('The URL must not hold a user name or password. Give credentials in their own field.');
  if (isAllowedHost(url, allowedHosts)) return url;

  if (isPlainlyPrivate(url.hostname))
    throw hostNotAllowed('invalid_params', `${url.hostname} is not a public address.`, url.host, field);
  if (url.protocol !== 'https:')
    throw hostNotAllowed(
      'invalid_params',
      `The URL must use https, and the one at ${url.host} is plain http.`,
      url.host,
      field,
    );
  return url;
}
