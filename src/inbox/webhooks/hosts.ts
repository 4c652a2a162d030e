import { isIPv6 } from 'node:net';
import { IntrayError } from '../../shared/errors.ts';

const HAS_SCHEME = /^https?:\/\//i;
/** Another scheme, or a range of addresses. */
const NOT_ONE_HOST = /:\/\/|\/\d+$/;

/** `HOST` or `HOST:PORT` as the allow list keeps it, from a host or a whole URL as people paste them. */
export function hostEntry(given: string): string {
  const typed = isIPv6(given) ? `[${given}]` : given;
  const url = URL.parse(HAS_SCHEME.test(typed) ? typed : `http://${typed}`);
  if (!url || !/^[\w.[\]:-]+$/.test(url.hostname) || (!HAS_SCHEME.test(typed) && NOT_ONE_HOST.test(typed)))
    throw new IntrayError(
      'invalid_params',
      `"${given}" is not a host. Give one name or address, with a port if you like, such as localhost:8080.`,
      { field: 'host' },
    );
  // URL drops a scheme's own port, and an entry without one admits every port.
  const statedPort = url.port || /^[^/?#]*:0*(80)(?:[/?#]|$)/.exec(typed)?.[1];
  const port =
    statedPort ?? (HAS_SCHEME.test(typed) ? (url.protocol === 'https:' ? '443' : '80') : undefined);
  return port === undefined ? url.hostname : `${url.hostname}:${port}`;
}
