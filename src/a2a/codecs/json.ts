import { isAscii } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { LIMITS } from '../../shared/limits.ts';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import type { Json, JsonObject } from '../model/a2a-types.ts';
import type { HeaderMap } from '../server/http-types.ts';
import { HTTP_LIMITS } from '../http-limits.ts';

const UTF8 = new TextDecoder('utf-8', { fatal: true });
const JSON_TYPE = /^\s*application\/(?:a2a\+)?json\s*(?:;|$)/i;
const A2A_TYPE = /application\/a2a\+json/i;
const [QUOTE, BACKSLASH, COMMA, COLON] = [0x22, 0x5c, 0x2c, 0x3a];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The length of all of a value's strings and keys, without the copy that writing it out would make. */
export function lengthOfStrings(value: Json | undefined): number {
  if (typeof value === 'string') return value.length;
  let length = 0;
  if (Array.isArray(value)) for (const item of value) length += lengthOfStrings(item);
  else if (isObject(value)) for (const key in value) length += key.length + lengthOfStrings(value[key]);
  return length;
}

/** The media type that was sent or, with no body, asked for. */
export function mediaTypeFor(headers: HeaderMap): string {
  return A2A_TYPE.test(headers['content-type'] ?? headers.accept ?? '')
    ? 'application/a2a+json'
    : 'application/json';
}

function endOfString(body: Buffer, start: number): number {
  for (let end = body.indexOf(QUOTE, start + 1); end >= 0; end = body.indexOf(QUOTE, end + 1)) {
    let before = end - 1;
    while (body[before] === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return body.length;
}

type Span = [start: number, end: number];

/**
 * Checks depth and size before parsing, which would spend the time and memory that these limits save.
 * Returns where the long strings are that are values of an object's members.
 */
function checkJsonLimits(body: Buffer, mostValues: number): Span[] {
  const longStrings: Span[] = [];
  let depth = 0;
  let values = 0;
  let isValue = false;
  for (let at = 0; at < body.length; at++) {
    const code = body[at];
    if (code === QUOTE) {
      const start = at + 1;
      at = endOfString(body, at);
      if (isValue && at - start >= HTTP_LIMITS.longStringBytes) longStrings.push([start, at]);
    } else if (code === COLON) isValue = true;
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA || code === OPEN_ARRAY || code === OPEN_OBJECT) {
      isValue = false;
      if (code !== COMMA && ++depth > LIMITS.jsonDepth)
        throw new IntrayError(
          'invalid_params',
          `The JSON is nested more than ${LIMITS.jsonDepth} deep. Flatten it, or send it as a file.`,
        );
      if (++values > mostValues)
        throw new IntrayError(
          'too_large',
          `The JSON holds more than ${mostValues} values. Send it as a file.`,
        );
    }
  }
  return longStrings;
}

/** Long strings with nothing to decode, such as files, bypass the parser, which would copy each twice. */
function parseWithoutCopyingLongStrings(body: Buffer, longStrings: Span[]): unknown {
  const lifted = new Map<unknown, string>();
  let text = '';
  let done = 0;
  for (const [start, end] of longStrings) {
    const bytes = body.subarray(start, end);
    if (!isAscii(bytes) || bytes.includes(BACKSLASH)) continue;
    const marker = randomUUID();
    lifted.set(marker, bytes.toString('latin1'));
    text += UTF8.decode(body.subarray(done, start)) + marker;
    done = end;
  }
  text += UTF8.decode(body.subarray(done));
  return JSON.parse(text, lifted.size > 0 ? (_, value: unknown) => lifted.get(value) ?? value : undefined);
}

export function parseJson(
  body: Buffer,
  headers: HeaderMap,
  mostValues: number = HTTP_LIMITS.jsonValues,
): Json {
  if (!JSON_TYPE.test(headers['content-type'] ?? 'application/json'))
    throw new IntrayError(
      'unsupported_media_type',
      'Send the body as JSON, with the header Content-Type: application/json.',
    );
  try {
    const longStrings = checkJsonLimits(body, mostValues);
    return (
      longStrings.length > 0
        ? parseWithoutCopyingLongStrings(body, longStrings)
        : JSON.parse(UTF8.decode(body))
    ) as Json;
  } catch (error) {
    if (error instanceof IntrayError) throw error;
    throw new IntrayError('parse_error', `The body is not valid JSON in UTF-8: ${messageOf(error)}`);
  }
}
