// Reads what an owner gives to join a relay: a link, or an address and perhaps a code.
import { baseUrl } from '../../contract/names.ts';
import { IntrayError } from '../../shared/errors.ts';
import { parseInput } from '../../shared/parse-input.ts';
import { unwrapped } from '../../shared/pasted-text.ts';
import { findCode, findRelayUrl, JOIN_PATH } from '../../shared/relay-link.ts';

interface Given {
  url: string;
  invite?: string | undefined;
}

const unusable = (message: string): IntrayError =>
  new IntrayError('invalid_params', message, { field: 'url' });

function addressIn(pasted: string): string {
  const linked = findRelayUrl(pasted);
  if (linked !== undefined) return parseInput(baseUrl, linked, 'url');
  if (findCode(pasted))
    throw unusable(
      "That has an invitation's code, but is not its link. Give the whole link, or the relay's address and then the code.",
    );
  if (/\/a2a\//i.test(pasted))
    throw unusable(
      "That leads to somebody's inbox, and not to a relay. To write to them, add them as a contact.",
    );
  return parseInput(baseUrl, pasted.replace(/#$/, ''), 'url');
}

export function readInvitation(pasted: Given): Given {
  const given = { url: unwrapped(pasted.url), invite: pasted.invite && unwrapped(pasted.invite) };
  const address = addressIn(given.url);
  const invite = findCode(given.invite ?? given.url) ?? given.invite;
  const isCutShort = address.toLowerCase().endsWith(JOIN_PATH);
  if (isCutShort && invite === undefined)
    throw unusable('That link has lost its end, from the # on. Copy the whole of it.');
  const url = isCutShort ? address.slice(0, -JOIN_PATH.length) : address;
  // A code must not be shown to any relay but its own.
  const linked = findRelayUrl(given.invite ?? '');
  const home = new URL(parseInput(baseUrl, linked ?? url, 'invite')).hostname;
  if (home !== new URL(url).hostname)
    throw unusable(`That invitation is for the relay at ${home}. Give the link alone.`);
  return { url, invite };
}
