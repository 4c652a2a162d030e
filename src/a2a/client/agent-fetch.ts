// The `fetch` that every call to another agent goes through: it places the key, bounds time and size, and reads errors.
import { isObject, parseJson } from '../codecs/json.ts';
import { formatBytes, KB, LIMITS, MB } from '../../shared/limits.ts';
import { messageOf } from '../../shared/errors.ts';
import { type Clock, MINUTE, SECOND } from '../../shared/clock.ts';
import type { Json } from '../model/a2a-types.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { retryAfterMs } from '../../shared/http/network-errors.ts';
import { answerFailure, connectionFailure, Failure } from './failure.ts';

const MOST_REDIRECTS = 3;
const ERROR_BYTES = MB;
/** More than a request may hold, since an answer has a task's whole history. */
const ANSWER_VALUES = 1_000_000;
const SLOW_UPLINK_BYTES_A_SECOND = 64 * KB;
const ESCAPE = 0x1b;

/** How long the other side may say nothing. Some agents do all their work before they answer a send. */
export const TIMEOUT_MS = { card: 15 * SECOND, read: MINUTE, send: 10 * MINUTE, stream: 5 * MINUTE };

export type KeyPlace = { in: 'bearer' | 'basic' } | { in: 'header' | 'query' | 'cookie'; name: string };

/** Who is being called. The key goes to the address's origin and to no other. */
export interface RemoteTarget {
  client: GuardedClient;
  clock: Clock;
  address: string;
  /** The owner typed the address, so its own host may be private. */
  isTyped: boolean;
  key: string | undefined;
  signal: AbortSignal;
}

export interface FetchOptions {
  keyPlace: KeyPlace;
  patienceMs: number;
  mostBytes?: number;
}

function placeKey(url: URL, headers: Headers, key: string, place: KeyPlace): void {
  if (place.in === 'query') url.searchParams.set(place.name, key);
  else if (place.in === 'header') headers.set(place.name, key);
  else if (place.in === 'cookie') headers.set('cookie', `${place.name}=${key}`);
  else if (place.in === 'basic') headers.set('authorization', `Basic ${key.includes(':') ? btoa(key) : key}`);
  else headers.set('authorization', `Bearer ${key}`);
}

async function followRedirects(
  line: RemoteTarget,
  first: URL,
  init: RequestInit,
  place: KeyPlace,
): Promise<[URL, Response]> {
  const home = new URL(line.address);
  const allowedHosts = line.isTyped
    ? [`${home.hostname}:${home.port || (home.protocol === 'https:' ? 443 : 80)}`]
    : [];
  for (let url = first, hops = 0; ; hops++) {
    const [target, headers] = [new URL(url), new Headers(init.headers)];
    if (line.key !== undefined && url.origin === home.origin) placeKey(target, headers, line.key, place);
    const response = await line.client
      .fetch(target, { ...init, headers: [...headers] }, allowedHosts)
      .catch((error: unknown) => Promise.reject(connectionFailure(error, target)));
    const location = response.status >= 300 && response.status < 400 && response.headers.get('location');
    const next = location && URL.parse(location, url);
    if (!next) return [url, response];
    await response.body?.cancel();
    // A card may live anywhere that the guard admits. A message goes only where the owner or the card said.
    const isFollowed = init.body ? response.status >= 307 && next.origin === url.origin : true;
    if (!isFollowed || hops === MOST_REDIRECTS)
      throw new Failure(
        'no-agent',
        `${url.host} redirects to ${next.origin}${next.pathname}. If you trust that address, write to it.`,
      );
    url = next;
  }
}

async function readBody(
  url: URL,
  response: Response,
  mostBytes: number,
  onBytes: () => void,
): Promise<Buffer<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    onBytes();
    chunks.push(chunk);
    if ((bytes += chunk.length) > mostBytes)
      throw new Failure(
        'unreadable',
        `The answer from ${url.host} is over the limit of ${formatBytes(mostBytes)}.`,
      );
  }
  return Buffer.concat(chunks);
}

async function checkedJson(
  line: RemoteTarget,
  url: URL,
  response: Response,
  mostBytes: number,
  onBytes: () => void,
): Promise<Response> {
  const { ok, status, headers } = response;
  const wait = retryAfterMs(headers.get('retry-after'), line.clock.now());
  const bytes = await readBody(url, response, ok ? mostBytes : ERROR_BYTES, onBytes);
  let body: Json;
  try {
    body = parseJson(bytes, {}, ANSWER_VALUES);
  } catch (error) {
    if (!ok) throw answerFailure(url, status, undefined, wait);
    throw /^\s*[[{]/.test(bytes.toString('utf8', 0, 64))
      ? new Failure('unreadable', `The answer from ${url.host} could not be read. ${messageOf(error)}`)
      : new Failure('no-agent', `${url.host} answered with something other than JSON.`);
  }
  if (!ok || (isObject(body) && body.error)) throw answerFailure(url, status, body, wait);
  // A large answer is not parsed a second time.
  return Object.assign(new Response(bytes), { json: () => Promise.resolve(body) });
}

/** Resolves to a stream of events, or to a whole answer in JSON that is within the limits. Anything else is a `Failure`. */
export async function agentFetch(
  line: RemoteTarget,
  first: URL,
  init: RequestInit,
  terms: FetchOptions,
): Promise<Response> {
  const silence = new AbortController();
  let stopWaiting: (() => void) | undefined;
  function waitAfresh(extraMs = 0): void {
    stopWaiting?.();
    stopWaiting = line.clock.after(terms.patienceMs + extraMs, () =>
      silence.abort(new Failure('passing', `${first.host} did not answer in time.`)),
    );
  }

  const signal = AbortSignal.any([line.signal, silence.signal]);
  waitAfresh(typeof init.body === 'string' ? (init.body.length / SLOW_UPLINK_BYTES_A_SECOND) * SECOND : 0);
  try {
    const [url, response] = await followRedirects(line, first, { ...init, signal }, terms.keyPlace);
    const isStream = new Headers(init.headers).get('accept') === 'text/event-stream';
    if (isStream && response.ok && response.body) {
      line.signal.addEventListener('abort', () => stopWaiting?.(), { once: true });
      const watched = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, controller) {
          if (!signal.aborted) waitAfresh();
          // Never valid in JSON, and the SDK prints an event that it cannot parse.
          controller.enqueue(chunk.includes(ESCAPE) ? chunk.filter((byte) => byte !== ESCAPE) : chunk);
        },
      });
      return new Response(response.body.pipeThrough(watched), { headers: [...response.headers] });
    }
    const answer = await checkedJson(line, url, response, terms.mostBytes ?? LIMITS.taskBytes, () =>
      waitAfresh(),
    );
    stopWaiting?.();
    return answer;
  } catch (error) {
    stopWaiting?.();
    throw connectionFailure(error, first);
  }
}
