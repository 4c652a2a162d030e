import type { FastifyInstance } from 'fastify';
import type { A2aRequestHandler } from '../a2a/backend.ts';
import { createA2aServer } from '../a2a/server/fastify-listener.ts';
import { messageOf, IntrayError, invalidField } from '../shared/errors.ts';
import type { Settings } from '../contract/settings.ts';
import type { Inbox } from '../inbox/inbox.ts';
import { answerStreamCheck, STREAM_CHECK_PATH } from './doctor/stream-check.ts';
import { baseAt, isOwnAddress, PORT_TRIES, randomPort, tryPort } from './ports.ts';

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
