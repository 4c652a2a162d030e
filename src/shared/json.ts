// Reads JSON without changing a number. Use it for any text that can hold a message's data or metadata.

/** A number that JavaScript would write with other digits, such as a long id, `1.50` or `1e999`. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  /** This makes `JSON.stringify` write the digits as they came. A structured clone loses them. */
  toJSON(): unknown {
    return JSON.rawJSON(this.text);
  }
}

/**
 * Finds every number but a short whole one. It may also match inside a string, which only costs time.
 * Written as `\d{16,}`, it would overflow V8's stack on megabytes of digits.
 */
const UNUSUAL_NUMBER = /(?:^|[:,[])\s*(-0|-?\d{16}\d*|-?\d+[.eE][\d.eE+-]*)(?=\s*(?:[,\]}]|$))/g;

export function hasInexactNumber(text: string): boolean {
  UNUSUAL_NUMBER.lastIndex = 0;
  for (let found; (found = UNUSUAL_NUMBER.exec(text));)
    if (String(Number(found[1])) !== found[1]) return true;
  return false;
}

function keepDigits(_key: string, value: unknown, { source }: { source?: string } = {}): unknown {
  return typeof value === 'number' && source !== undefined && String(value) !== source
    ? new JsonNumber(source)
    : value;
}

/** `JSON.parse`, with a `JsonNumber` wherever a number would change. A reviver is slow, so it runs only then. */
export function readJson(text: string): unknown {
  return hasInexactNumber(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

/** For a field that is used as a number and not passed on, where `5.0` means 5. */
export function plainNumber(value: unknown): unknown {
  return value instanceof JsonNumber ? Number(value.text) : value;
}

/** Whether a JSON value is an object or an array. */
export function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !(value instanceof JsonNumber);
}

/** JSON allows these three raw, but readers of lines such as httpx and Node's readline split at them. */
export function escapeLineBreaks(json: string): string {
  return json.replaceAll(
    /[\u0085\u2028\u2029]/g,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
