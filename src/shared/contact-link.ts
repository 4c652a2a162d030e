// An invitation to connect, as one link. Its code is in the fragment, which a browser sends to no server.

/** Some mail programs encode the `#`. */
const FRAGMENT = /(?:#|%23)connect=([\da-f]*)/i;

export const CODE_CHARACTERS = 32;

export const contactLink = (address: string, code: string): string => `${address}#connect=${code}`;

/** Takes the code out of a link, which may stand among other words. Undefined if there is no such link. */
export function splitContactLink(text: string): { code: string; address: string } | undefined {
  const found = FRAGMENT.exec(text);
  if (!found) return undefined;
  const before = text.slice(0, found.index);
  const start = Array.from(before.matchAll(/https?:\/\//gi)).at(-1)?.index ?? 0;
  // A one-line field drops line ends, which joins the words after the link to its code.
  return { code: (found[1] ?? '').slice(0, CODE_CHARACTERS).toLowerCase(), address: before.slice(start) };
}
