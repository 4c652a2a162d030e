// Chooses and tests the host and port that a listener takes.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, BlockList, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';

// Below the range that systems lend to outgoing connections, so the port is still free at the next start.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;
export const PORT_TRIES = 50;
const PROBE_MS = 5000;

export const randomPort = (): number => randomInt(FIRST_PORT, LAST_PORT);

const EVERYWHERE = new Set(['0.0.0.0', '::']);

export function isOwnAddress(host: string): boolean {
  if (EVERYWHERE.has(host) || host.startsWith('127.')) return true;
  const own = new BlockList();
  for (const { address, family } of Object.values(networkInterfaces()).flatMap((list) => list ?? []))
    own.addAddress(address, family === 'IPv6' ? 'ipv6' : 'ipv4');
  return own.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}

export function baseAt(host: string, port: number): string {
  const reachedAt = EVERYWHERE.has(host) ? '127.0.0.1' : host;
  // `isIPv6` would compile a large pattern at every start.
  return `http://${reachedAt.includes(':') ? `[${reachedAt}]` : reachedAt}:${port}`;
}

/** Listens there for a moment and calls itself. Returns what is wrong with the port, if anything. */
export async function tryPort(host: string, port: number): Promise<string | null> {
  const probe = createServer((_request, response) => response.writeHead(204, { connection: 'close' }).end());
  try {
    await once(probe.listen({ host, port }), 'listening');
    await fetch(baseAt(host, (probe.address() as AddressInfo).port), {
      signal: AbortSignal.timeout(PROBE_MS),
    });
    return null;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE') return `port ${port} is in use by another program`;
    if (code === 'EACCES')
      return `this system keeps port ${port} for its administrator; choose one above 1023`;
    // Web clients refuse to call the ports of other protocols, such as 6000.
    return `callers could not reach port ${port} on ${host}; choose another`;
  } finally {
    probe.close();
  }
}
