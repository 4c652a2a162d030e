import { LIMITS } from '../contract/limits.ts';
import { messageOf, Refusal } from '../contract/refusal.ts';
import type { Json, JsonObject } from '../contract/wire.ts';
import type { HeaderMap } from './exchange.ts';
import { WIRE_LIMITS } from './limits.ts';

const UTF8 = new TextDecoder('utf-8', { fatal: true });
const JSON_TYPE = /^\s*application\/(?:a2a\+)?json\s*(?:;|$)/i;
const A2A_TYPE = /application\/a2a\+json/i;
const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The media type that was sent or, with no body, asked for. */
export function mediaTypeFor(headers: HeaderMap): string {
  return A2A_TYPE.test(headers['content-type'] ?? headers.accept ?? '')
    ? 'application/a2a+json'
    : 'application/json';
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return text.length;
}

/** Runs before parsing, which would spend the time and memory that these limits save. */
function checkShape(text: string): void {
  let depth = 0;
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA || code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (code !== COMMA && ++depth > LIMITS.jsonDepth)
        throw new Refusal(
          'invalid_params',
          `The JSON is nested more than ${LIMITS.jsonDepth} deep. Flatten it, or send it as a file.`,
        );
      if (++values > WIRE_LIMITS.jsonValues)
        throw new Refusal(
          'too_large',
          `The JSON holds more than ${WIRE_LIMITS.jsonValues} values. Send it as a file.`,
        );
    }
  }
}

export function parseJson(body: Buffer, headers: HeaderMap): Json {
  if (!JSON_TYPE.test(headers['content-type'] ?? 'application/json'))
    throw new Refusal(
      'unsupported_media_type',
      'Send the body as JSON, with the header Content-Type: application/json.',
    );
  try {
    const text = UTF8.decode(body);
    checkShape(text);
    return JSON.parse(text) as Json;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal('parse_error', `The body is not valid JSON in UTF-8: ${messageOf(error)}`);
  }
}

/** The same text for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  let members = '';
  for (const key of Object.keys(value).toSorted())
    members += `${members && ','}${JSON.stringify(key)}:${canonicalJson(value[key])}`;
  return `{${members}}`;
}
