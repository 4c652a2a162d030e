// A relay's invitation as one link. Its code is in the fragment, which a browser sends to no server.

export const JOIN_PATH = '/join';

/** What every code begins with. The rest is 32 hexadecimal digits, and words may be joined to its end. */
export const CODE_PREFIX = 'invite_';

const CODE = new RegExp(`${CODE_PREFIX}[\\da-f]{0,32}`, 'i');
/** Some mail programs encode the `#`. */
const LINK_END = new RegExp(`${JOIN_PATH}/?(?:#|%23)${CODE_PREFIX}`, 'i');

export const relayLink = (publicUrl: string, code: string): string => `${publicUrl}${JOIN_PATH}#${code}`;

export const isRelayLink = (text: string): boolean => LINK_END.test(text);

export const findCode = (text: string): string | undefined => CODE.exec(text)?.[0].toLowerCase();

/** The relay's address in a link, which may stand in quotes or among other words. */
export function findRelayUrl(text: string): string | undefined {
  const end = text.search(LINK_END);
  if (end < 0) return undefined;
  const word =
    text
      .slice(0, end)
      .split(/[\s<>"'`“”‘’«»(]/)
      .at(-1) ?? '';
  // A one-line field drops line ends, which joins the link to the words before it.
  return word.slice(Math.max(word.search(/https?:\/\//i), 0));
}
