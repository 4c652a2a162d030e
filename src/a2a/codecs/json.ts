import { LIMITS } from '../../shared/limits.ts';
import { isContainer, JsonNumber, readJson } from '../../shared/json.ts';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import type { Json, JsonObject } from '../model/a2a-types.ts';
import type { HeaderMap } from '../server/http-types.ts';
import { HTTP_LIMITS } from '../http-limits.ts';

const UTF8 = new TextDecoder('utf-8', { fatal: true });
const JSON_TYPE = /^\s*application\/(?:a2a\+)?json\s*(?:;|$)/i;
const A2A_TYPE = /application\/a2a\+json/i;
const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

export function isObject(value: unknown): value is JsonObject {
  return isContainer(value) && !Array.isArray(value);
}

/** The length of all of a value's strings, keys and long numbers, without the copy that writing it out would make. */
export function lengthOfStrings(value: Json | undefined): number {
  if (typeof value === 'string') return value.length;
  if (value instanceof JsonNumber) return value.text.length;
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

export function tooDeep(): IntrayError {
  return new IntrayError(
    'invalid_params',
    `The JSON is nested more than ${LIMITS.jsonDepth} deep. Flatten it, or send it as a file.`,
  );
}

export function tooManyValues(most: number): IntrayError {
  return new IntrayError('too_large', `The JSON holds more than ${most} values. Send it as a file.`);
}

export function notJson(cause: unknown): IntrayError {
  return new IntrayError('parse_error', `The body is not valid JSON in UTF-8: ${messageOf(cause)}`);
}

/** Checks depth and size before parsing, which would spend the time and memory that these limits save. */
function checkJsonLimits(body: Buffer, mostValues: number): void {
  let depth = 0;
  let values = 0;
  for (let at = 0; at < body.length; at++) {
    const code = body[at];
    if (code === QUOTE) at = endOfString(body, at);
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA || code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (code !== COMMA && ++depth > LIMITS.jsonDepth) throw tooDeep();
      if (++values > mostValues) throw tooManyValues(mostValues);
    }
  }
}

export function checkJsonType(headers: HeaderMap): void {
  if (!JSON_TYPE.test(headers['content-type'] ?? 'application/json'))
    throw new IntrayError(
      'unsupported_media_type',
      'Send the body as JSON, with the header Content-Type: application/json.',
    );
}

export function parseJson(
  body: Buffer,
  headers: HeaderMap,
  mostValues: number = HTTP_LIMITS.jsonValues,
): Json {
  checkJsonType(headers);
  checkJsonLimits(body, mostValues);
  try {
    return readJson(UTF8.decode(body)) as Json;
  } catch (error) {
    throw notJson(error);
  }
}
