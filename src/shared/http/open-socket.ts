// Opens every connection to another computer: directly or through a proxy, with TLS that trusts the system's authorities.
import { lookup as dnsLookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, isIP, isIPv6, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import tls from 'node:tls';
import { MINUTE, SECOND } from '../clock.ts';
import { firstToConnect } from './first-to-connect.ts';
import type { Lookup } from './lookup.ts';
import { proxiesFor, proxyError } from './proxy-settings.ts';
import { bareHost, hostAndPort, portOf } from '../url-host.ts';
import { untilAborted } from '../until-aborted.ts';

const CONNECT_MS = 10 * SECOND;

interface Route {
  lookup?: Lookup;
  /** A proxy is given an address that `lookup` approved, and never the name, which it might resolve differently. */
  isPinned?: boolean;
  signal?: AbortSignal;
}

let trusted: tls.SecureContext | undefined;

export const systemLookup: Lookup = (hostname) => dnsLookup(hostname, { all: true });

/** Closes the socket unless the step succeeds in time. */
async function guarding<Value>(socket: Socket, step: Promise<Value>, signal: AbortSignal): Promise<Value> {
  // An error between two steps has no listener, and would end the process.
  socket.on('error', () => {});
  try {
    return await untilAborted(step, signal);
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

function addressesOf(url: URL, lookup: Lookup, signal: AbortSignal): ReturnType<Lookup> {
  const host = bareHost(url);
  const family = isIP(host);
  return untilAborted(family ? Promise.resolve([{ address: host, family }]) : lookup(host), signal);
}

async function openTcp(url: URL, lookup: Lookup, signal: AbortSignal): Promise<Socket> {
  async function attempt(host: string, own: AbortSignal): Promise<Socket> {
    const socket = connect({
      host,
      port: portOf(url),
      noDelay: true,
      keepAlive: true,
      keepAliveInitialDelay: MINUTE,
    });
    await guarding(socket, once(socket, 'connect'), own);
    return socket;
  }
  return firstToConnect(await addressesOf(url, lookup, signal), attempt, signal);
}

async function secureIfAsked(url: URL, socket: Socket, signal: AbortSignal): Promise<Socket> {
  if (url.protocol !== 'https:') return socket;
  trusted ??= tls.createSecureContext({
    ca: [...tls.getCACertificates('default'), ...tls.getCACertificates('system')],
  });
  const host = bareHost(url);
  const secure = tls.connect({
    socket,
    host,
    servername: isIP(host) ? undefined : host,
    secureContext: trusted,
  });
  await guarding(secure, once(secure, 'secureConnect'), signal);
  return secure;
}

async function openThrough(proxy: URL, authority: string, signal: AbortSignal): Promise<Socket> {
  const signIn = Buffer.from(unescape(`${proxy.username}:${proxy.password}`)).toString('base64');
  const headers = { host: authority, ...(proxy.username && { 'proxy-authorization': `Basic ${signIn}` }) };
  let response: IncomingMessage;
  let socket: Socket;
  try {
    socket = await secureIfAsked(proxy, await openTcp(proxy, systemLookup, signal), signal);
    const asked = request({
      method: 'CONNECT',
      path: authority,
      headers,
      createConnection: () => socket,
    }).end();
    [response] = (await guarding(socket, once(asked, 'connect'), signal)) as [IncomingMessage];
  } catch (error) {
    throw proxyError(`The proxy could not be used (${(error as NodeJS.ErrnoException).code})`);
  }
  if (response.statusCode === 200) return socket;
  socket.destroy();
  throw proxyError(
    response.statusCode === 407
      ? 'The proxy wants a user name and password, or refused them. Set HTTPS_PROXY to http://USER:PASSWORD@HOST:PORT'
      : `The proxy would not connect to the host (HTTP ${response.statusCode})`,
  );
}

async function openVia(proxy: URL | null, url: URL, route: Route, signal: AbortSignal): Promise<Socket> {
  const { lookup = systemLookup, isPinned } = route;
  if (!proxy) return openTcp(url, lookup, signal);
  if (!isPinned) return openThrough(proxy, hostAndPort(url), signal);
  const attempt = (ip: string, own: AbortSignal): Promise<Socket> =>
    openThrough(proxy, `${isIPv6(ip) ? `[${ip}]` : ip}:${portOf(url)}`, own);
  return firstToConnect(await addressesOf(url, lookup, signal), attempt, signal);
}

async function inTime<Value>(route: Route, work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const deadline = new AbortController();
  // With undici's code, since ETIMEDOUT can also come after a request was sent.
  const timeOut = (): void =>
    deadline.abort(Object.assign(new Error('The connection timed out'), { code: 'UND_ERR_CONNECT_TIMEOUT' }));
  const timer = setTimeout(timeOut, CONNECT_MS).unref();
  try {
    return await work(route.signal ? AbortSignal.any([route.signal, deadline.signal]) : deadline.signal);
  } finally {
    clearTimeout(timer);
  }
}

/** Returns a socket that is ready for an HTTP request to the URL. */
export async function openSocket(url: URL, route: Route = {}): Promise<Socket> {
  let firstError: unknown;
  for (const proxy of await inTime(route, (signal) => untilAborted(proxiesFor(url), signal))) {
    try {
      return await inTime(route, async (signal) =>
        secureIfAsked(url, await openVia(proxy, url, route, signal), signal),
      );
    } catch (error) {
      route.signal?.throwIfAborted();
      firstError ??= error;
    }
  }
  throw firstError;
}
