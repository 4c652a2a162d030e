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

/** The handle in an Intray's address, and the host of any other. */
export function handleIn(address: string): string {
  const { pathname, hostname } = new URL(address);
  return /\/a2a\/(?:@|%40)?([a-z\d-]{1,32})\/(?:[^/]+\/)?$/i.exec(pathname)?.[1]?.toLowerCase() ?? hostname;
}

/** A name that no contact has. A second `bo` is told apart by the host of their address. */
export function freeName(store: Reader, wanted: string, address: string | null): string {
  // A rule ignores accents, so a newcomer who chose `asa` would otherwise pass for Åsa.
  const taken = new Set(listContacts(store).map(({ name }) => nameKey(name)));
  const isFree = (name: string): boolean => !taken.has(nameKey(name));
  const host = address === null ? wanted : new URL(address).hostname;
  const short = wanted.slice(0, LONGEST_NAME);
  const full = (host === wanted ? wanted : `${wanted}@${host}`).slice(0, LONGEST_NAME);
  if (isFree(short)) return short;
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
  exceptId: string | null,
): Candidate['lookAlikes'] {
  const shape = shapeOf(handle);
  return listContacts(store)
    .filter(({ id, kind }) => kind === 'caller' && id !== exceptId)
    .flatMap(({ id, name, address: label }) => {
      const connection = connectionOf(store, id);
      const address = connection?.holdsAddress ? connection.address : undefined;
      const names = [name, ...name.split(/[\s@]/, 1), ...(address ? [handleIn(address)] : [])];
      return names.some((each) => looksLike(shape, shapeOf(each)))
        ? { id, name, address: address ?? label }
        : [];
    });
}
