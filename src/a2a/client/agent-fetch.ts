// Every call to another agent goes through here. It places the key, bounds time and size, and reads errors.
import { buffer } from 'node:stream/consumers';
import { isObject, parseJson } from '../codecs/json.ts';
import { byteLengthOf, encode, type JsonText } from '../codecs/json-text.ts';
import { formatBytes, KB, LIMITS } from '../../shared/limits.ts';
import { messageOf } from '../../shared/errors.ts';
import { type Clock, MINUTE, SECOND } from '../../shared/clock.ts';
import type { Json } from '../model/a2a-types.ts';
import type { FileStore } from '../model/files.ts';
import type { GuardedClient, StreamedResponse } from '../../shared/http/guarded-client.ts';
import { retryAfterMs } from '../../shared/http/network-errors.ts';
import { untilAborted } from '../../shared/until-aborted.ts';
import { readAnswer, readEvents } from './answer-body.ts';
import { responseFailure, connectionFailure, Failure } from './failure.ts';
import type { AgentRequest } from './operations.ts';
import { hostAndPort } from '../../shared/url-host.ts';

const MAX_REDIRECTS = 3;
const MAX_ERROR_BYTES = 256 * KB;

/** How long no bytes may move. Some agents do all their work before they answer a send. */
export const TIMEOUT_MS = { card: 15 * SECOND, read: MINUTE, send: 10 * MINUTE, stream: 5 * MINUTE };

export type KeyPlace = { in: 'bearer' | 'basic' } | { in: 'header' | 'query' | 'cookie'; name: string };

/** The agent being called. The key goes to the address's origin and to no other. */
export interface RemoteTarget {
  client: GuardedClient;
  clock: Clock;
  /** Has the files that are sent, and takes those that come back. */
  files: FileStore;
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
  /** The body's end is held back until this settles. A request that fails sooner cannot have been received whole. */
  beforeEnd?: () => Promise<void>;
}

function placeKey(url: URL, headers: Record<string, string>, key: string, place: KeyPlace): void {
  if (place.in === 'query') url.searchParams.set(place.name, key);
  else if (place.in === 'header') headers[place.name] = key;
  else if (place.in === 'cookie') headers.cookie = `${place.name}=${key}`;
  else if (place.in === 'basic') headers.authorization = `Basic ${key.includes(':') ? btoa(key) : key}`;
  else headers.authorization = `Bearer ${key}`;
}

async function followRedirects(
  target: RemoteTarget,
  request: AgentRequest,
  place: KeyPlace,
  upload: (body: JsonText) => AsyncIterable<string>,
): Promise<[URL, StreamedResponse]> {
  const { method, body } = request;
  const home = new URL(target.address);
  const allowedHosts = target.isOwnerEntered ? [hostAndPort(home)] : [];
  for (let { url } = request, hops = 0; ; hops++) {
    const requestUrl = new URL(url);
    const headers: Record<string, string> = { ...request.headers, 'user-agent': 'Intray' };
    if (body) headers['content-length'] = String(byteLengthOf(body, Infinity));
    if (target.key !== undefined && url.origin === home.origin)
      placeKey(requestUrl, headers, target.key, place);
    const response = await target.client
      .request(
        requestUrl,
        { method, headers, body: body ? upload(body) : undefined, signal: target.signal },
        allowedHosts,
      )
      .catch((error: unknown) => Promise.reject(connectionFailure(error, requestUrl)));
    const { status } = response;
    const location = status >= 300 && status < 400 && response.header('location');
    const next = location && URL.parse(location, url);
    if (!next) return [url, response];
    // A card may live anywhere that the URL guard allows. A message goes only where the owner or the card said.
    const isFollowed = body ? status >= 307 && next.origin === url.origin : true;
    if (!isFollowed || hops === MAX_REDIRECTS)
      throw new Failure(
        'no-agent',
        `${url.host} redirects to ${next.origin}${next.pathname}. If you trust that address, write to it.`,
        { isTurnedAway: status !== 303 },
      );
    url = next;
  }
}

/** Yields each event of a stream, or else the one JSON body. Anything else is a `Failure`. */
export async function* agentFetch(
  target: RemoteTarget,
  request: AgentRequest,
  options: FetchOptions,
): AsyncGenerator<Json> {
  const { clock, files } = target;
  const ended = new AbortController();
  const signal = AbortSignal.any([target.signal, ended.signal]);
  let cancelTimer: (() => void) | undefined;
  function restartTimer(): void {
    cancelTimer?.();
    if (signal.aborted) return;
    cancelTimer = clock.after(options.timeoutMs, () =>
      ended.abort(new Failure('transient', `${request.url.host} did not answer in time.`)),
    );
  }

  async function* upload(body: JsonText): AsyncGenerator<string> {
    let held: string | undefined;
    for await (const chunk of encode(body, files)) {
      if (held !== undefined) yield held;
      restartTimer();
      held = chunk;
    }
    signal.throwIfAborted();
    await options.beforeEnd?.();
    yield held ?? '';
  }

  /** The timer runs only while a chunk is awaited, so that waiting for the budget is not taken for silence. */
  async function* download(
    url: URL,
    response: StreamedResponse,
    maxBytes: number,
  ): AsyncGenerator<Buffer, void> {
    const tooLarge = (): Failure =>
      new Failure('unreadable', `The answer from ${url.host} is over the limit of ${formatBytes(maxBytes)}.`);
    if (Number(response.header('content-length')) > maxBytes) throw tooLarge();
    let bytes = 0;
    try {
      for await (const chunk of response.body) {
        cancelTimer?.();
        if ((bytes += chunk.length) > maxBytes) throw tooLarge();
        yield chunk;
        restartTimer();
      }
    } catch (error) {
      throw connectionFailure(error, url);
    }
  }

  async function* answers(url: URL, response: StreamedResponse): AsyncGenerator<Json | undefined> {
    const chunks = download(url, response, options.maxBytes ?? LIMITS.taskBytes);
    const type = response.header('content-type') ?? '';
    // A JSON-RPC server refuses a stream with status 200 and an error in JSON.
    const isStream = request.headers.accept === 'text/event-stream' && !type.includes('json');
    try {
      if (isStream) yield* readEvents(chunks, url.origin, files);
      else yield await untilAborted(readAnswer(chunks, url.origin, files), signal);
    } catch (error) {
      if (error instanceof Failure || signal.aborted) throw connectionFailure(error, url);
      if (isStream || type.includes('json') || (error as { code?: string }).code !== 'parse_error')
        throw new Failure('unreadable', `The answer from ${url.host} could not be read. ${messageOf(error)}`);
      yield undefined;
    }
  }

  restartTimer();
  try {
    const [url, response] = await followRedirects({ ...target, signal }, request, options.keyPlace, upload);
    const { status } = response;
    const wait = retryAfterMs(response.header('retry-after'), clock.now());
    if (status >= 300) {
      const body = await buffer(download(url, response, MAX_ERROR_BYTES))
        .then((bytes) => parseJson(bytes, {}))
        .catch(() => undefined);
      throw responseFailure(url, status, body, wait);
    }
    for await (const answer of answers(url, response)) {
      if (answer === undefined)
        throw new Failure('no-agent', `${url.host} answered with something other than JSON.`);
      if (isObject(answer) && (answer.error || typeof answer.code === 'number'))
        throw responseFailure(url, status, answer, wait);
      yield answer;
    }
  } finally {
    ended.abort();
    cancelTimer?.();
  }
}

export async function fetchJson(...call: Parameters<typeof agentFetch>): Promise<Json> {
  const [answer = null] = await Array.fromAsync(agentFetch(...call));
  return answer;
}
