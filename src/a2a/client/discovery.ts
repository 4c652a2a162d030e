// Finds an agent's card from its address.
import { randomUUID } from 'node:crypto';
import { MB } from '../../shared/limits.ts';
import { addressFor, isCardUrl } from './address.ts';
import { assumedCard, type Card, readCard, urlsIn } from './remote-card.ts';
import { fetchJson, type RemoteTarget, TIMEOUT_MS } from './agent-fetch.ts';
import { Failure } from './failure.ts';
import { connect } from './client.ts';

const CARD_FILES = ['.well-known/agent-card.json', '.well-known/agent.json'];

/** Returns undefined if there is no card at this URL, so that the next place is tried. */
async function fetchCard(target: RemoteTarget, url: URL): Promise<unknown> {
  const get = (key: string | undefined): Promise<unknown> => {
    const headers = { accept: 'application/json', 'a2a-version': '1.0' };
    const options = { keyPlace: { in: 'bearer' }, timeoutMs: TIMEOUT_MS.card, maxBytes: MB } as const;
    return fetchJson({ ...target, key }, { url, method: 'GET', headers }, options);
  };
  try {
    // Only the card says where the key goes, so the key is sent only after a 401 or 403.
    return await get(undefined).catch((error: Failure) =>
      error.kind === 'key' && target.key ? get(target.key) : Promise.reject(error),
    );
  } catch (error) {
    if (error instanceof Failure && ['transient', 'unreadable', 'guarded'].includes(error.kind)) throw error;
    return undefined;
  }
}

/** Detects an agent that has no card: it answers TaskNotFound when asked for a random task id. */
async function probe(target: RemoteTarget, given: string): Promise<Card> {
  for (const dialect of ['1.0', '0.3'] as const) {
    const card = assumedCard(isCardUrl(given) ? target.address : given, dialect);
    const client = connect(target, card);
    const failure = await client.get(randomUUID(), 0).then(
      () => undefined,
      (error: Failure) => error,
    );
    if (failure?.kind === 'no-task') {
      // A private Intray shows its card only to a caller with a key.
      const isIntray = await client
        .extendedCard()
        .then((json) => readCard(json, target.address).isIntray)
        .catch(() => false);
      return { ...card, isIntray };
    }
    if (failure?.kind === 'key' || failure?.kind === 'transient') throw failure;
  }
  throw new Failure(
    'no-agent',
    `No A2A agent was found at ${target.address}. Check the address with its owner.`,
  );
}

export async function discover(target: RemoteTarget, given: string): Promise<Card> {
  const { address } = target;
  const { pathname, search } = new URL(address);
  const own = isCardUrl(given) ? [given] : CARD_FILES.map((file) => new URL(file + search, address).href);
  for (const url of own) {
    const json = await fetchCard(target, new URL(url));
    if (urlsIn(json).length > 0) return readCard(json, address);
  }
  // The host's own card may be another agent's, so it counts only if it names this address.
  for (const file of pathname === '/' ? [] : CARD_FILES) {
    const json = await fetchCard(target, new URL(`/${file}`, address));
    const paths = urlsIn(json).flatMap((url) => URL.parse(url, address)?.href ?? []);
    if (paths.some((url) => new URL(addressFor(url)).pathname === pathname)) return readCard(json, address);
  }
  return probe(target, given);
}
