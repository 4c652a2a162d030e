import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, BlockList, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { FastifyInstance } from 'fastify';
import type { A2aRequestHandler } from '../a2a/backend.ts';
import { createA2aServer } from '../a2a/server/fastify-listener.ts';
import { messageOf, IntrayError, invalidField } from '../shared/errors.ts';
import type { Settings } from '../contract/settings.ts';
import type { Inbox } from '../inbox/inbox.ts';
import { answerStreamCheck, STREAM_CHECK_PATH } from './doctor/stream-check.ts';

// Below the range that systems lend to outgoing connections, so the port is still free at the next start.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;
export const PORT_TRIES = 50;
const PROBE_MS = 5000;

export const randomPort = (): number => randomInt(FIRST_PORT, LAST_PORT);

const EVERYWHERE = new Set(['0.0.0.0', '::']);

function isOwnAddress(host: string): boolean {
  if (EVERYWHERE.has(host) || host.startsWith('127.')) return true;
  const own = new BlockList();
  for (const { address, family } of Object.values(networkInterfaces()).flatMap((list) => list ?? []))
    own.addAddress(address, family === 'IPv6' ? 'ipv6' : 'ipv4');
  return own.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}

function baseAt(host: string, port: number): string {
  const reachedAt = EVERYWHERE.has(host) ? '127.0.0.1' : host;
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

/** Refuses a change of host or port that would not work at the next start. */
export async function requireUsableListener(
  { settings, directory }: Inbox,
  change: Partial<Settings>,
): Promise<void> {
  const before = settings.get();
  const { host = before.host, port = before.port } = change;
  if (host === before.host && port === before.port) return;
  if (!isOwnAddress(host)) throw invalidField('host', `${host} is not an address of this computer`);
  // The port that Intray listens on now is free again by the next start.
  const isOwnPort = port === Number(new URL(directory.localAddress('')).port || 80);
  const problem = await tryPort(host, isOwnPort ? 0 : port);
  if (problem) throw invalidField('port', problem);
}

async function listen(server: FastifyInstance, host: string, wanted: number): Promise<number> {
  for (let tries = 1; ; tries++) {
    const port = wanted || randomPort();
    try {
      await server.listen({ host, port });
      return port;
    } catch (error) {
      const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
      if (wanted === 0 && tries < PORT_TRIES) continue;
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
    isPublicOrigin: ({ origin }) => origin === URL.parse(settings.get().publicUrl ?? '')?.origin,
    handle: (request, reply) =>
      request.url.endsWith(STREAM_CHECK_PATH)
        ? answerStreamCheck(reply)
        : requestHandler.handle(tenant, request, reply),
  });
  const { host: wantedHost, port: keptPort } = settings.get();
  // A laptop changes networks, and the setting can be corrected only while the service runs.
  const host = isOwnAddress(wantedHost) ? wantedHost : '127.0.0.1';
  if (host !== wantedHost)
    log.warn({ host: wantedHost }, 'not an address of this machine; listening on loopback');
  try {
    const port = await listen(server, host, wantedPort ?? keptPort);
    inbox.directory.setLocalBase(baseAt(host, port));
    if (port !== keptPort) await store.write((tx) => settings.set(tx, { port }));
  } catch (error) {
    await server.close();
    throw error;
  }
  return () => server.close();
}
