// Which proxy, if any, a connection goes through. Like the environment, this is one setting for the whole process.
import ipaddr from 'ipaddr.js';
import { isLoopback } from '../loopback.ts';
import { bareHost } from '../url-host.ts';

/** Answers as a PAC script does, such as `PROXY proxy.example:8080; DIRECT`. */
type SystemProxy = (url: string) => Promise<string>;

let askSystem: SystemProxy | undefined;

/** The system is asked only when the environment names no proxy. */
export function setSystemProxy(ask: SystemProxy): void {
  askSystem = ask;
}

/** Callers read these in their delivery log, so they name neither the proxy nor an address. */
export function proxyError(message: string): NodeJS.ErrnoException {
  return Object.assign(new Error(message), { code: 'ERR_PROXY' });
}

function variable(env: NodeJS.ProcessEnv, name: string): string {
  return env[name]?.trim() || env[name.toUpperCase()]?.trim() || '';
}

/** An entry of NO_PROXY is `*`, a domain with its subdomains, an address or a range, and may have a port. */
function isExempt(url: URL, entry: string): boolean {
  const host = bareHost(url);
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    const address = ipaddr.isValid(host) ? ipaddr.parse(host) : undefined;
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const name = entry.replace(/^\*?\./, '');
  const exempt = URL.parse(`http://${ipaddr.IPv6.isValid(name) ? `[${name}]` : name}`);
  if (!exempt || (exempt.port && exempt.port !== (url.port || '443'))) return false;
  return entry === '*' || `.${url.hostname}`.endsWith(`.${exempt.hostname}`);
}

function readProxy(text: string): URL {
  const proxy = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (proxy && ['http:', 'https:'].includes(proxy.protocol)) return proxy;
  throw proxyError('The proxy setting is not like http://HOST:PORT, and SOCKS is not supported');
}

function readPacAnswer(answer: string): (URL | null)[] {
  const routes = answer.split(';').flatMap((entry) => {
    const [kind, host] = entry.trim().split(/\s+/);
    if (kind === 'DIRECT') return [null];
    return kind === 'PROXY' || kind === 'HTTPS'
      ? [readProxy(`${kind === 'PROXY' ? 'http' : 'https'}://${host}`)]
      : [];
  });
  if (routes.length === 0) throw proxyError("The system's proxy is a SOCKS one, which is not supported");
  return routes;
}

/**
 * The proxies to try in turn, where null is a direct connection. Plain HTTP is always direct: it goes only to local
 * hosts that the owner admitted, and a proxy could read it.
 */
export async function proxiesFor(url: URL, env = process.env): Promise<(URL | null)[]> {
  if (url.protocol !== 'https:' || isLoopback(url.hostname)) return [null];
  const exemptions = variable(env, 'no_proxy').split(/[\s,]+/);
  if (exemptions.some((entry) => isExempt(url, entry))) return [null];
  const named = variable(env, 'https_proxy') || variable(env, 'all_proxy');
  if (named) return [readProxy(named)];
  return askSystem ? readPacAnswer(await askSystem(url.origin)) : [null];
}
