import { isIPv6 } from 'node:net';
import { IntrayError } from '../../shared/errors.ts';

const HAS_SCHEME = /^https?:\/\//i;
/** Matches another scheme, or a range of addresses. */
const NOT_ONE_HOST = /:\/\/|\/\d+$/;

/** Turns a pasted host or URL into an entry of the allow list: `HOST` or `HOST:PORT`. */
export function hostEntry(given: string): string {
  const text = isIPv6(given) ? `[${given}]` : given;
  const url = URL.parse(HAS_SCHEME.test(text) ? text : `http://${text}`);
  if (!url || !/^[\w.[\]:-]+$/.test(url.hostname) || (!HAS_SCHEME.test(text) && NOT_ONE_HOST.test(text)))
    throw new IntrayError(
      'invalid_params',
      `"${given}" is not a host. Give one name or address, with a port if you like, such as localhost:8080.`,
      { field: 'host' },
    );
  // `URL` drops a default port. It must be put back, because an entry without a port allows every port.
  const statedPort = url.port || /^[^/?#]*:0*(80)(?:[/?#]|$)/.exec(text)?.[1];
  const port = statedPort ?? (HAS_SCHEME.test(text) ? (url.protocol === 'https:' ? '443' : '80') : undefined);
  return port === undefined ? url.hostname : `${url.hostname}:${port}`;
}
