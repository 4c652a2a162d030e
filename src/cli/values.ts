// Parsers for option values: numbers, choices, JSON, durations and page limits.
import type { Json } from '../a2a/model/a2a-types.ts';
import type { Page } from '../contract/procedure.ts';
import { readJson } from '../shared/json.ts';
import { LIMITS } from '../shared/limits.ts';
import { IntrayError, messageOf } from '../shared/errors.ts';
import { parseDuration } from '../shared/duration.ts';

/** The error for arguments or options that cannot be used as they were given. */
export const misuse = (message: string): IntrayError => new IntrayError('invalid_params', message);

/** A key as it is typed: `addKey` is `add-key`. */
export const hyphenated = (key: string): string =>
  key.replaceAll(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);

type Given<Raw, Value> = Raw extends string ? Value : undefined;

function read<Raw extends string | undefined, Value>(
  flag: string,
  rawInput: Raw,
  wanted: string,
  parse: (clean: string) => Value | undefined,
): Given<Raw, Value> {
  const value = rawInput === undefined ? undefined : parse(rawInput.normalize('NFKC').trim().toLowerCase());
  if (rawInput !== undefined && value === undefined)
    throw new IntrayError('invalid_params', `${flag} takes ${wanted}, not "${rawInput}".`, { field: flag });
  return value as Given<Raw, Value>;
}

export function wholeNumber<Raw extends string | undefined>(flag: string, rawInput: Raw): Given<Raw, number> {
  return read(flag, rawInput, 'a whole number', (clean) =>
    /^\d{1,15}$/.test(clean) ? Number(clean) : undefined,
  );
}

export function oneOf<Raw extends string | undefined, const Choice extends string>(
  flag: string,
  rawInput: Raw,
  choices: readonly Choice[],
): Given<Raw, Choice> {
  return read(flag, rawInput, `one of ${choices.join(', ')}`, (clean) =>
    choices.find((one) => one === clean),
  );
}

export function parseJson(flag: string, rawInput: string): Json {
  try {
    // `"$(cat FILE)"` brings the file's byte order mark with it.
    return readJson(rawInput.trim()) as Json;
  } catch (error) {
    throw new IntrayError(
      'invalid_params',
      `${flag} is not JSON: ${messageOf(error)}${flag === '--form' ? '' : `\nFor JSON in a file, write ${flag} "$(cat FILE)".`}`,
    );
  }
}

/** In milliseconds. */
export function duration<Raw extends string | undefined>(flag: string, rawInput: Raw): Given<Raw, number> {
  return read(flag, rawInput, 'a time with its unit, such as 30s, 15m, 12h or 90d', parseDuration);
}

export const limitOption = {
  limit: { value: 'N', help: `at most this many (default ${LIMITS.defaultPageSize}; 0 for all)` },
} as const;

/** Reads pages until it has what `--limit` asks for. */
export async function collect<Item>(
  rawLimit: string | undefined,
  readPage: (paging: { cursor: string | undefined; limit: number }) => Promise<Page<Item>>,
): Promise<Item[]> {
  const wanted = (wholeNumber('--limit', rawLimit) ?? LIMITS.defaultPageSize) || Infinity;
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await readPage({ cursor, limit: Math.min(wanted - items.length, LIMITS.ownerPageSize) });
    items.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor && items.length < wanted);
  if (cursor && rawLimit === undefined)
    process.stderr.write(`These are the first ${wanted}. For all of them, add --limit 0.\n`);
  return items;
}
