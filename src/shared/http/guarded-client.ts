// The HTTP client for every address that someone else chose. It refuses private hosts and never follows a redirect.
import { Readable } from 'node:stream';
import type { Agent, Dispatcher } from 'undici';
import { checkTarget, isAllowedHost } from '../url-guard.ts';
import { KB } from '../limits.ts';
import { type Lookup, publicOnly, sharedLookup } from './lookup.ts';
import { openSocket } from './open-socket.ts';
import { untilAborted } from '../until-aborted.ts';

const READ_AND_DROPPED_BYTES = 64 * KB;

export interface Posted {
  status: number;
  retryAfter: string | undefined;
}

export interface StreamedResponse {
  status: number;
  header(name: string): string | undefined;
  /** Read it to its end, or else abort the request's signal. */
  body: AsyncIterable<Buffer>;
}

/** `allowedHosts`, as `HOST` or `HOST:PORT`, may be private or plain HTTP. */
export interface GuardedClient {
  /** Loads the HTTP library ahead of its first use. */
  warmUp(): void;
  /** Several times cheaper than `fetch`. The response's body is dropped. */
  post(
    url: string,
    request: { headers: Record<string, string>; body: Buffer | AsyncIterable<string>; signal: AbortSignal },
    allowedHosts: readonly string[],
  ): Promise<Posted>;
  /** Unlike `fetch`, it keeps no copy of the body, and reads none of it before there is a connection. */
  request(
    url: URL,
    request: {
      method: string;
      headers: Record<string, string>;
      body?: AsyncIterable<string>;
      signal: AbortSignal;
    },
    allowedHosts: readonly string[],
  ): Promise<StreamedResponse>;
  fetch(url: URL, init: RequestInit, allowedHosts: readonly string[]): Promise<Response>;
  close(): Promise<void>;
}

interface Pools {
  fetch: (url: URL, init: RequestInit & { dispatcher: Dispatcher }) => Promise<Response>;
  guarded: Agent;
  allowed: Agent;
}

async function loadPools(lookup: Lookup): Promise<Pools> {
  const undici = await import('undici');
  const agent = (resolve: Lookup, isPinned: boolean): Agent =>
    new undici.Agent({
      allowH2: false,
      // Each user of the client keeps its own deadline.
      headersTimeout: 0,
      bodyTimeout: 0,
      connect({ protocol, host }, done) {
        openSocket(new URL(`${protocol}//${host}`), { lookup: resolve, isPinned }).then(
          (socket) => done(null, socket),
          (error: Error) => done(error, null),
        );
      },
    });
  // Two pools, so that a socket opened to an allowed host is not reused once the host is no longer allowed.
  return {
    fetch: undici.fetch as unknown as Pools['fetch'],
    guarded: agent(publicOnly(lookup), true),
    allowed: agent(lookup, false),
  };
}

function route(pools: Pools, target: URL | string, allowedHosts: readonly string[]): [URL, Agent] {
  // A literal IP is never looked up, so it is checked here.
  const url = checkTarget(target, allowedHosts);
  return [url, isAllowedHost(url, allowedHosts) ? pools.allowed : pools.guarded];
}

export function createGuardedClient(lookup: Lookup): GuardedClient {
  let loading: Promise<Pools> | undefined;
  const load = (): Promise<Pools> => (loading ??= loadPools(sharedLookup(lookup)));

  return {
    warmUp: () => void load(),

    async post(target, request, allowedHosts) {
      const [{ origin, pathname, search }, agent] = route(await load(), target, allowedHosts);
      // undici ignores the signal until it has connected.
      const { statusCode, headers, body } = await untilAborted(
        agent.request({
          ...request,
          body: Buffer.isBuffer(request.body)
            ? request.body
            : Readable.from(request.body, { objectMode: false }),
          origin,
          path: pathname + search,
          method: 'POST',
        }),
        request.signal,
      );
      // Reading a short body frees its connection for the next request. A failure to read it does not change the status.
      await body.dump({ limit: READ_AND_DROPPED_BYTES }).catch(() => null);
      return { status: statusCode, retryAfter: headers['retry-after']?.toString() };
    },

    async request(target, request, allowedHosts) {
      const [{ origin, pathname, search }, agent] = route(await load(), target, allowedHosts);
      // undici takes any async iterable, though its types name only streams.
      const options = {
        ...request,
        body: request.body as Readable | undefined,
        origin,
        path: pathname + search,
      };
      const { statusCode, headers, body } = await untilAborted(agent.request(options), request.signal);
      // An abort fails the body, which may have no reader.
      body.on('error', () => {});
      return { status: statusCode, header: (name) => headers[name]?.toString(), body };
    },

    async fetch(target, init, allowedHosts) {
      const pools = await load();
      const [url, dispatcher] = route(pools, target, allowedHosts);
      return pools.fetch(url, { ...init, dispatcher, redirect: 'manual' });
    },

    async close() {
      const pools = await loading;
      await Promise.all([pools?.guarded.destroy(), pools?.allowed.destroy()]);
    },
  };
}
