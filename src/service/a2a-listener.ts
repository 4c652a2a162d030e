import { randomInt } from 'node:crypto';
import { BlockList, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { FastifyInstance } from 'fastify';
import type { A2aRequestHandler } from '../a2a/backend.ts';
import { createA2aServer } from '../a2a/server/fastify-listener.ts';
import { messageOf, IntrayError } from '../shared/errors.ts';
import type { Inbox } from '../inbox/inbox.ts';

// Below the range that systems lend to outgoing connections, so the port is still free at the next start.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;
const TRIES = 50;

const EVERYWHERE = new Set(['0.0.0.0', '::']);

function isOwnAddress(host: string): boolean {
  if (EVERYWHERE.has(host) || host.startsWith('127.')) return true;
  const own = new BlockList();
  for (const { address, family } of Object.values(networkInterfaces()).flatMap((list) => list ?? []))
    own.addAddress(address, family === 'IPv6' ? 'ipv6' : 'ipv4');
  return own.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}

async function listen(server: FastifyInstance, host: string, wanted: number): Promise<number> {
  for (let tries = 1; ; tries++) {
    const port = wanted || randomInt(FIRST_PORT, LAST_PORT);
    try {
      await server.listen({ host, port });
      return port;
    } catch (error) {
      const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
      if (wanted === 0 && tries < TRIES) continue;
      throw new IntrayError(
        'unavailable',
        `${isTaken ? `Port ${port} is in use by another program` : `Intray cannot listen on ${host}, port ${port} (${messageOf(error)})`}. ` +
          'Free it, or choose another. The local address changes with the port.',
        { startupFailure: 'port', hint: 'INTRAY_PORT or `intray serve --port` chooses one.' },
      );
    }
  }
}

/** Starts the A2A listener, and keeps its port for the next start. Returns the function that stops it. */
export async function startA2aListener(
  inbox: Inbox,
  requestHandler: A2aRequestHandler,
  wantedPort?: number,
): Promise<() => Promise<void>> {
  const { clock, log, settings, store, tenant } = inbox;
  const server = createA2aServer({
    clock,
    log,
    trustProxy: () => settings.get().trustProxy,
    handle: (request, reply) => requestHandler.handle(tenant, request, reply),
  });
  const { host: wantedHost, port: keptPort } = settings.get();
  // A laptop changes networks, and the setting can be corrected only while the service runs.
  const host = isOwnAddress(wantedHost) ? wantedHost : '127.0.0.1';
  if (host !== wantedHost)
    log.warn({ host: wantedHost }, 'not an address of this machine; listening on loopback');
  try {
    const port = await listen(server, host, wantedPort ?? keptPort);
    const reachedAt = EVERYWHERE.has(host) ? '127.0.0.1' : host;
    inbox.directory.setLocalBase(`http://${isIPv6(reachedAt) ? `[${reachedAt}]` : reachedAt}:${port}`);
    if (port !== keptPort) await store.write((tx) => settings.set(tx, { port }));
  } catch (error) {
    await server.close();
    throw error;
  }
  return () => server.close();
}
