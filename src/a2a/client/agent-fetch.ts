// The `fetch` that every call to another agent goes through: it places the key, bounds time and size, and reads errors.
import { isObject, parseJson } from '../codecs/json.ts';
import { formatBytes, KB, LIMITS, MB } from '../../shared/limits.ts';
import { messageOf } from '../../shared/errors.ts';
import { type Clock, MINUTE, SECOND } from '../../shared/clock.ts';
import type { Json } from '../model/a2a-types.ts';
import { capBytes } from '../../shared/http/cap-bytes.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { retryAfterMs } from '../../shared/http/network-errors.ts';
import { responseFailure, connectionFailure, Failure } from './failure.ts';

const MAX_REDIRECTS = 3;
const MAX_ERROR_BYTES = MB;
/** This is more than a request may hold, since a response has a task's whole history. */
const MAX_RESPONSE_VALUES = 1_000_000;
const SLOW_UPLOAD_BYTES_A_SECOND = 64 * KB;
const ESCAPE = 0x1b;

/** How long an agent may send no bytes. Some agents do all their work before they answer a send. */
export const TIMEOUT_MS = { card: 15 * SECOND, read: MINUTE, send: 10 * MINUTE, stream: 5 * MINUTE };

export type KeyPlace = { in: 'bearer' | 'basic' } | { in: 'header' | 'query' | 'cookie'; name: string };

/** The agent being called. The key goes to the address's origin and to no other. */
export interface RemoteTarget {
  client: GuardedClient;
  clock: Clock;
  address: string;
  /** The owner entered the address, so its host may be private or plain HTTP. */
  isOwnerEntered: boolean;
  key: string | undefined;
  signal: AbortSignal;
}

export interface FetchOptions {
  keyPlace: KeyPlace;
  timeoutMs: number;
  maxBytes?: number;
}

function placeKey(url: URL, headers: Headers, key: string, place: KeyPlace): void {
  if (place.in === 'query') url.searchParams.set(place.name, key);
  else if (place.in === 'header') headers.set(place.name, key);
  else if (place.in === 'cookie') headers.set('cookie', `${place.name}=${key}`);
  else if (place.in === 'basic') headers.set('authorization', `Basic ${key.includes(':') ? btoa(key) : key}`);
  else headers.set('authorization', `Bearer ${key}`);
}

async function followRedirects(
  target: RemoteTarget,
  first: URL,
  init: RequestInit,
  place: KeyPlace,
): Promise<[URL, Response]> {
  const home = new URL(target.address);
  const allowedHosts = target.isOwnerEntered
    ? [`${home.hostname}:${home.port || (home.protocol === 'https:' ? 443 : 80)}`]
    : [];
  for (let url = first, hops = 0; ; hops++) {
    const [requestUrl, headers] = [new URL(url), new Headers(init.headers)];
    if (target.key !== undefined && url.origin === home.origin)
      placeKey(requestUrl, headers, target.key, place);
    const response = await target.client
      .fetch(requestUrl, { ...init, headers: [...headers] }, allowedHosts)
      .catch((error: unknown) => Promise.reject(connectionFailure(error, requestUrl)));
    const location = response.status >= 300 && response.status < 400 && response.headers.get('location');
    const next = location && URL.parse(location, url);
    if (!next) return [url, response];
    await response.body?.cancel();
    // A card may live anywhere that the URL guard allows. A message goes only where the owner or the card said.
    const isFollowed = init.body ? response.status >= 307 && next.origin === url.origin : true;
    if (!isFollowed || hops === MAX_REDIRECTS)
      throw new Failure(
        'no-agent',
        `${url.host} redirects to ${next.origin}${next.pathname}. If you trust that address, write to it.`,
      );
    url = next;
  }
}

/** Throws a `Failure` for an error response, and for a body that is not JSON within the limits. */
function parseResponse(url: URL, { ok, status, headers }: Response, bytes: Buffer, now: number): Json {
  const wait = retryAfterMs(headers.get('retry-after'), now);
  let body: Json;
  try {
    body = parseJson(bytes, {}, MAX_RESPONSE_VALUES);
  } catch (error) {
    if (!ok) throw responseFailure(url, status, undefined, wait);
    throw /^\s*[[{]/.test(bytes.toString('utf8', 0, 64))
      ? new Failure('unreadable', `The answer from ${url.host} could not be read. ${messageOf(error)}`)
      : new Failure('no-agent', `${url.host} answered with something other than JSON.`);
  }
  if (!ok || (isObject(body) && body.error)) throw responseFailure(url, status, body, wait);
  return body;
}

/** Resolves to a stream of events or a whole JSON response, within the limits. Anything else is a `Failure`. */
export async function agentFetch(
  target: RemoteTarget,
  first: URL,
  init: RequestInit,
  options: FetchOptions,
): Promise<Response> {
  const timeout = new AbortController();
  let cancelTimer: (() => void) | undefined;
  function restartTimer(extraMs = 0): void {
    cancelTimer?.();
    cancelTimer = target.clock.after(options.timeoutMs + extraMs, () =>
      timeout.abort(new Failure('transient', `${first.host} did not answer in time.`)),
    );
  }

  const signal = AbortSignal.any([target.signal, timeout.signal]);
  restartTimer(typeof init.body === 'string' ? (init.body.length / SLOW_UPLOAD_BYTES_A_SECOND) * SECOND : 0);
  try {
    const [url, response] = await followRedirects(target, first, { ...init, signal }, options.keyPlace);
    const maxBytes = response.ok ? (options.maxBytes ?? LIMITS.taskBytes) : MAX_ERROR_BYTES;
    const body = response.body?.pipeThrough(
      capBytes(
        maxBytes,
        () =>
          new Failure(
            'unreadable',
            `The answer from ${url.host} is over the limit of ${formatBytes(maxBytes)}.`,
          ),
      ),
    );
    // A JSON-RPC server refuses a stream with status 200 and an error in JSON.
    const isStream =
      new Headers(init.headers).get('accept') === 'text/event-stream' &&
      !response.headers.get('content-type')?.includes('json');
    if (isStream && response.ok && body) {
      target.signal.addEventListener('abort', () => cancelTimer?.(), { once: true });
      const watched = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, controller) {
          if (!signal.aborted) restartTimer();
          // The SDK prints an event that it cannot parse, so keep terminal escapes out. Valid JSON holds none.
          controller.enqueue(chunk.includes(ESCAPE) ? chunk.filter((byte) => byte !== ESCAPE) : chunk);
        },
      });
      return new Response(body.pipeThrough(watched), { headers: [...response.headers] });
    }
    const chunks: Uint8Array[] = [];
    for await (const chunk of body ?? []) {
      restartTimer();
      chunks.push(chunk);
    }
    cancelTimer?.();
    const bytes = Buffer.concat(chunks);
    const json = parseResponse(url, response, bytes, target.clock.now());
    // The SDK gets the parsed value, so that a large response is not parsed twice.
    return Object.assign(new Response(bytes), { json: () => Promise.resolve(json) });
  } catch (error) {
    cancelTimer?.();
    throw connectionFailure(error, first);
  }
}
