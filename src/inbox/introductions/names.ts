// What a new contact is called, and whom they could be mistaken for.
import type { Candidate } from '../../contract/introductions.ts';
import { LIMITS } from '../../shared/limits.ts';
import { nameKey } from '../../shared/name-key.ts';
import { fold } from '../../shared/words.ts';
import type { Reader } from '../../sqlite/store.ts';
import { connectionOf } from '../directory/connections.ts';
import { listContacts } from '../directory/contacts.ts';

const LONGEST_NAME = LIMITS.nameCharacters - ' (9999)'.length;
/** Shorter names that differ by one letter, such as bo and jo, are simply different names. */
const SHORTEST_NEAR_MISS = 5;
const READS_AS: Record<string, string> = { 0: 'o', 1: 'l', i: 'l', 3: 'e', 5: 's', rn: 'm', vv: 'w' };

const INTRAY_PATH = /\/a2a\/(?:@|%40)?([a-z\d-]{1,32})\/(?:([^/]+)\/)?$/i;

/** The handle in an Intray's address, and the host of any other. */
export function handleIn(address: string): string {
  const { pathname, hostname } = new URL(address);
  return INTRAY_PATH.exec(pathname)?.[1]?.toLowerCase() ?? hostname;
}

const agentIn = (address: string): string | undefined => INTRAY_PATH.exec(new URL(address).pathname)?.[2];

/** Whether the contact is proved to be an agent of the inbox that has this address. */
function sharesInbox(store: Reader, contactId: string, address: string | null): boolean {
  const connection = connectionOf(store, contactId);
  if (address === null || !connection?.isProved || !agentIn(address) || !agentIn(connection.address))
    return false;
  return new URL('..', connection.address).href === new URL('..', address).href;
}

/** A name that no contact has. A second `bo` is told apart by the host of their address, or by their agent if it is the same Bo. */
export function freeName(store: Reader, wanted: string, address: string | null): string {
  // A rule ignores accents, so a newcomer who chose `asa` would otherwise pass for Åsa.
  const taken = new Map(listContacts(store).map(({ id, name }) => [nameKey(name), id]));
  const isFree = (name: string): boolean => !taken.has(nameKey(name));
  const host = address === null ? wanted : new URL(address).hostname;
  const short = wanted.slice(0, LONGEST_NAME);
  const holderId = taken.get(nameKey(short));
  if (holderId === undefined) return short;
  const suffix = address && sharesInbox(store, holderId, address) ? `/${agentIn(address)}` : `@${host}`;
  const full = (host === wanted ? wanted : wanted + suffix).slice(0, LONGEST_NAME);
  let name = full;
  for (let count = 2; !isFree(name); count++) name = `${full} (${count})`;
  return name;
}

const shapeOf = (name: string): string =>
  fold(name)
    .replaceAll(/[^\p{L}\p{N}]/gu, '')
    .replaceAll(/rn|vv|[01i35]/g, (letters) => READS_AS[letters] ?? letters);

/** Whether one letter was added, dropped, changed or swapped with its neighbour. */
function isOneEditApart(a: string, b: string): boolean {
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const [restA, restB] = [a.slice(same), b.slice(same)];
  const swapped = restA.charAt(1) + restA.charAt(0) + restA.slice(2);
  return [restA.slice(1), swapped].includes(restB) || [restA, restA.slice(1)].includes(restB.slice(1));
}

function looksLike(a: string, b: string): boolean {
  return a === b || (Math.max(a.length, b.length) >= SHORTEST_NEAR_MISS && isOneEditApart(a, b));
}

/** The other contacts whose name, first name or handle reads like this handle. */
export function findLookAlikes(
  store: Reader,
  handle: string,
  claimed: string | null,
  exceptId: string | null,
): Candidate['lookAlikes'] {
  const shape = shapeOf(handle);
  return listContacts(store)
    .filter(({ id, kind }) => kind === 'caller' && id !== exceptId)
    .flatMap(({ id, name, address: label }) => {
      const connection = connectionOf(store, id);
      const address = connection?.holdsAddress ? connection.address : undefined;
      const names = [name, ...name.split(/[\s@]/, 1), ...(address ? [handleIn(address)] : [])];
      return names.some((each) => looksLike(shape, shapeOf(each))) && !sharesInbox(store, id, claimed)
        ? { id, name, address: address ?? label }
        : [];
    });
}
