// Undoes what mail and chat programs do to an address or a link.

export const withoutInvisible = (text: string): string =>
  text.replaceAll(/[\u00AD\u200B-\u200F\u2060\uFEFF]/g, '');

/** Joins a link that was wrapped over lines, which may be quoted. The words after it are then joined to it too. */
export function unwrapped(text: string): string {
  // Each match runs from a link's start to the next link or the end.
  return withoutInvisible(text).replaceAll(/https?:\/\/(?:(?![\s>]https?:\/\/)[^])*/gi, (rest) =>
    rest
      .split(/[\r\n]/)
      .map((line) => line.replace(/^[\s>]+/, '').trimEnd())
      .join(''),
  );
}
