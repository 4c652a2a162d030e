import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { agentNotFound } from '../a2a/server/auth/authorize.ts';
import type { IncomingRequest, RequestHead, ResponseWriter } from '../a2a/server/http-types.ts';
import { wantsPage } from '../a2a/server/page/wants-page.ts';
import { bindingAt, handleOf } from '../a2a/server/routes.ts';
import { createA2aServer } from '../a2a/server/fastify-listener.ts';
import type { SocketResponseWriter } from '../a2a/server/node-http.ts';
import type { Log } from '../shared/log.ts';
import { messageOf, IntrayError } from '../shared/errors.ts';
import { RELAY_LIMITS, type RelayLimits } from './limits.ts';
import { type Clock, SECOND, systemClock } from '../shared/clock.ts';
import { Away } from './away/away.ts';
import { readHandleRecord } from './handles/handle-registry.ts';
import type { RelayContext } from './context.ts';
import type { Operator } from './front-page/front-page.ts';
import { addFrontPage } from './front-page/routes.ts';
import { DirectoryCache } from './handles/directories.ts';
import { Hosts } from './handles/hosts.ts';
import { storePublicUrl } from './handles/public-url.ts';
import { RetainedBody, RetainedBodyBudget } from './live/retained-body.ts';
import { ResponseFilter } from './live/response-filter.ts';
import { StreamHandover } from './live/stream-handover.ts';
import { LiveRouter } from './live/live-router.ts';
import { startPrivateServer } from './metrics.ts';
import { openCluster, type Where } from './store/open.ts';
import { closeCluster } from './store/router.ts';
import { AwayReports } from './away/reports.ts';

/** On stopping, how long laptops get to answer, and then how long the relay gets to hold what they did not. */
const LIVE_GRACE_MS = SECOND;
const AWAY_GRACE_MS = 5 * SECOND;

export interface RelayOptions extends Where {
  log: Log;
  host?: string;
  port: number;
  /** By default its own port on loopback, which serves this machine alone. */
  publicUrl?: string;
  hostPerHandle?: boolean;
  /** Who runs it, for its front page. */
  operator?: Operator;
  /** A proxy of the operator's own sets `X-Forwarded-For`. */
  trustProxy?: boolean;
  metrics?: { host: string; port: number };
  limits?: Partial<RelayLimits>;
  clock?: Clock;
}

export interface Relay {
  /** Where it listens. */
  url: string;
  publicUrl: string;
  metricsUrl: string | null;
  stop(): Promise<void>;
}

function urlOf(server: Server): string {
  const { address, port, family } = server.address() as AddressInfo;
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

function listenError(error: unknown): unknown {
  const { code, port } = error as { code?: string; port?: number };
  if (port === undefined) return error;
  const cause = code === 'EADDRINUSE' ? 'another program is using it' : messageOf(error);
  return new IntrayError('unavailable', `The relay cannot listen on port ${port}: ${cause}.`);
}

export async function startRelay(options: RelayOptions): Promise<Relay> {
  const { log, clock = systemClock, host = '127.0.0.1', port, hostPerHandle = false } = options;
  const limits = { ...RELAY_LIMITS, ...options.limits };
  let hosts = new Hosts(options.publicUrl ?? 'http://127.0.0.1', hostPerHandle);
  const cluster = await openCluster(options, log, limits);
  const counts = { liveRequests: 0, awayRequests: 0, heldRequests: 0, deliveredRequests: 0 };
  const context: RelayContext = {
    ...cluster,
    clock,
    log,
    limits,
    counts,
    reports: new AwayReports({ store: cluster.store, clock, log }),
    publicUrl: () => hosts.publicUrl,
    baseUrlOf: (handle) => hosts.baseUrlOf(handle),
  };
  const directories = new DirectoryCache(context);
  const live = new LiveRouter(context, directories);
  const away = new Away(context, directories, live);
  const budget = new RetainedBodyBudget(limits);
  let unanswered = 0;
  let onAllAnswered: (() => void) | undefined;
  let stopping: Promise<void> | undefined;
  let privateServer: Server | undefined;

  function liveResponse(handle: string, head: RequestHead, response: ResponseWriter): ResponseWriter {
    return new StreamHandover(new ResponseFilter(response), (stream, rest) =>
      away.continueStream(handle, head, stream, rest),
    );
  }

  async function serve(request: IncomingRequest, response: SocketResponseWriter): Promise<void> {
    const handle = handleOf(request.url) ?? hosts.handleAt(request.headers.host);
    if (handle === null)
      throw agentNotFound(`This is a relay, and an inbox on it is at ${hosts.publicUrl}/a2a/HANDLE/AGENT/.`);
    // All owners share this origin, so a page comes from the relay's own template, and never from a laptop.
    if (
      request.method !== 'POST' &&
      bindingAt(request.method, request.url) === 'address' &&
      wantsPage(request)
    )
      return away.answer(handle, request, response);
    const body = new RetainedBody(request, handle, budget);
    unanswered++;
    try {
      const offered = await body.offer();
      // A store failure here is ignored: the away path will meet it too, and reports it in the caller's binding.
      const result = await live
        .forward(handle, request, offered, liveResponse(handle, request, response))
        .catch(() => 'not-sent');
      counts[result === 'answered' ? 'liveRequests' : 'awayRequests']++;
      if (result !== 'answered')
        await away.answer(handle, body.forAwayPath(result === 'unanswered'), response);
    } finally {
      body.release();
      if (--unanswered === 0) onAllAnswered?.();
    }
  }

  async function health(): Promise<{ ok: true } | { ok: false; problem: string }> {
    if (stopping) return { ok: false, problem: 'The relay is stopping.' };
    return cluster.store.check().then(
      () => ({ ok: true }),
      (error: unknown) => ({ ok: false, problem: messageOf(error) }),
    );
  }

  async function allAnswered(withinMs: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const cancel = clock.after(unanswered > 0 ? withinMs : 0, (onAllAnswered = resolve));
    await promise.finally(cancel);
  }

  const app = createA2aServer({
    clock,
    log,
    health,
    trustProxy: () => options.trustProxy ?? false,
    isPublicOrigin: (origin) => hosts.isOwn(origin),
    handle: serve,
  });
  addFrontPage(app, context, options.operator);
  live.tunnels.attach(app.server);

  async function stop(): Promise<void> {
    await allAnswered(LIVE_GRACE_MS);
    live.close();
    away.close();
    await allAnswered(AWAY_GRACE_MS);
    privateServer?.close().closeAllConnections();
    await app.close();
    away.forgetKeys();
    await context.reports.storeAll();
    await closeCluster(cluster);
  }

  try {
    await cluster.router.serve(live.events);
    await app.listen({ host, port });
    if (!options.publicUrl) hosts = new Hosts(urlOf(app.server), hostPerHandle);
    // A relay whose disk is full must still start, so that laptops can collect their mail.
    await storePublicUrl(cluster.store, hosts.publicUrl).catch((error: unknown) =>
      log.warn({ cause: messageOf(error) }, 'the public address was not stored'),
    );
    privateServer =
      options.metrics &&
      (await startPrivateServer({
        ...options.metrics,
        read: async () => ({ ...counts, laptops: live.laptops, isHealthy: (await health()).ok }),
        async servesHost(hostname) {
          const handle = hosts.handleAt(hostname);
          return handle !== null && (await readHandleRecord(cluster.store, handle)) !== null;
        },
      }));
  } catch (error) {
    await stop();
    throw listenError(error);
  }
  return {
    url: urlOf(app.server),
    publicUrl: hosts.publicUrl,
    metricsUrl: privateServer ? `${urlOf(privateServer)}/metrics` : null,
    stop: () => (stopping ??= stop()),
  };
}
