/**
 * A number as people type it, in JSON's spelling. Many keypads have only a decimal comma, but one before exactly three
 * digits could also group thousands, so that one stays and the result is no number.
 */
export const asJsonNumber = (typed: string): string =>
  typed
    .normalize('NFKC')
    .trim()
    .replace(/(?<=^[+-]?0?),(?=\d+$)|(?<=^[+-]?\d+),(?=(?:\d\d?|\d{4,})$)/, '.')
    .replace(/(?<=^[+-]?)\.(?=\d)/, '0.')
    .replace(/^\+?0*(?=\d)/, '');
