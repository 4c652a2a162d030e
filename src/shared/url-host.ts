/** The host without the brackets that a URL puts around an IPv6 address. */
export const bareHost = ({ hostname }: URL): string => hostname.replaceAll(/[[\]]/g, '');

export const portOf = ({ port, protocol }: URL): number => Number(port) || (protocol === 'https:' ? 443 : 80);

/** As `HOST:PORT`, even where the port is the default. */
export const hostAndPort = (url: URL): string => `${url.hostname}:${portOf(url)}`;
