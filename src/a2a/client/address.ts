// Parses what people paste: an address, a card's URL, `@handle/agent` or a whole invitation.
import { checkTarget } from '../../shared/url-guard.ts';
import { IntrayError } from '../../shared/errors.ts';
import { withoutInvisible } from '../../shared/pasted-text.ts';

const CARD_PATH = /(?:\/+\.well-known)*\/[^/]*\.json$/i;
const INTRAY_PATH = /\/a2a\/(?:@|%40)?[a-z\d-]+(?:\/[a-z\d-]+)?\/$/i;
const SHORT_ADDRESS = /^@([a-z\d-]+)(?:\/([a-z\d-]+))?\/?$/i;
// A one-line field may drop an invitation's line ends, so that "Key:" follows at once.
const URL_IN_TEXT = /https?:\/\/[^\s<>"'`]+?(?=Key:|\]\(|[\s<>"'`]|$)/gi;
const KEY_IN_TEXT = [/Authorization: Bearer ([^\s'"]+)/, /Key:\s*[`*]*([^\s`*]+)/i];

export interface Target {
  /** The canonical form, with a trailing slash. It is the same however the address was pasted. */
  address: string;
  /** The URL in what was pasted. */
  given: string;
  key: string | undefined;
}

const invalid = (message: string, field = 'address'): IntrayError =>
  new IntrayError('invalid_params', message, { field });

export const isCardUrl = (url: string): boolean => CARD_PATH.test(new URL(url).pathname);

export function passesGuard(url: string): boolean {
  try {
    checkTarget(url, []);
    return true;
  } catch {
    return false;
  }
}

export function addressFor(given: string): string {
  const url = new URL(given);
  url.pathname = url.pathname.replace(CARD_PATH, '').replace(/\/*$/, '/');
  const agent = isCardUrl(given) && INTRAY_PATH.test(url.pathname) && url.searchParams.get('id');
  if (agent) {
    url.pathname += `${agent}/`;
    url.searchParams.delete('id');
  }
  return url.href;
}

/** The addresses that an Intray's may stand for, since it ignores letter case and may leave out the agent. */
export function otherSpellings(address: string): string[] {
  const path = INTRAY_PATH.exec(address)?.[0];
  if (path === undefined) return [];
  const plain = address.slice(0, -path.length) + path.toLowerCase().replace(/@|%40/, '');
  return [plain, `${plain}main/`];
}

/** Strips what gets copied along with a key, such as `Bearer`, and refuses one that cannot go in a header. */
export function cleanKey(pasted: string | undefined): string | undefined {
  const key = withoutInvisible(pasted ?? '')
    .trim()
    .replace(/^(?:Key:|(?:Authorization:\s*)?Bearer\s)\s*/i, '');
  if (key && !/^[ -~]+$/.test(key))
    throw invalid('A key is one line of plain letters, digits and signs. Copy it again.', 'key');
  return key || undefined;
}

function urlIn(text: string, relayAddress: string | null): string {
  const short = SHORT_ADDRESS.exec(text.toLowerCase());
  if (short && relayAddress) return new URL(`../../${short[1]}/${short[2] ?? ''}`, relayAddress).href;
  if (short)
    throw invalid(`${text} names someone on your relay, and you have none. Give their whole address.`);

  const afterLabel = text.slice(Math.max(text.search(/Address:/i), 0));
  const found = new Set([...afterLabel.matchAll(URL_IN_TEXT)].map(([url]) => url.replace(/[.,;)*]+$/, '')));
  if (found.size > 1 && !/^Address:/i.test(afterLabel))
    throw invalid('That holds several addresses. Give the one to write to.');
  const [first] = found;
  if (first !== undefined) return first;
  // With no scheme, a private host is assumed to use plain HTTP.
  const isBareHost =
    /^(?:localhost|\[[\da-f:]+\]|[^\s/:@]+\.[^\s/:@]+|[^\s/:@]+(?=:\d))(?::\d+)?(?:\/\S*)?$/i.test(text);
  return isBareHost ? `${passesGuard(`https://${text}`) ? 'https' : 'http'}://${text}` : '';
}

/** `relayAddress` is any of the owner's addresses on their relay. `@bo/main` is resolved against it. */
export function parseTarget(pasted: { address: string; key?: string }, relayAddress: string | null): Target {
  const text = withoutInvisible(pasted.address).trim();
  const url = URL.parse(urlIn(text, relayAddress));
  if (!url)
    throw invalid(
      'That is not an A2A address. Give one such as https://relay.example.org/a2a/bo/main/, the URL of an agent card, or a whole invitation.',
    );
  if (url.username || url.password)
    throw invalid('The address must not hold a user name or password. Give them as the key: name:password.');
  url.hash = '';
  const pastedKey = /\s/.test(text)
    ? KEY_IN_TEXT.map((pattern) => pattern.exec(text)?.[1]).find(Boolean)
    : undefined;
  return { address: addressFor(url.href), given: url.href, key: cleanKey(pasted.key) ?? cleanKey(pastedKey) };
}
