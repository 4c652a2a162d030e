// The pieces from which both protocol versions' parameters are built. They read JSON as ProtoJSON does, and no more loosely.
import { z } from 'zod';
import { LIMITS } from '../../shared/limits.ts';
import { plainNumber } from '../../shared/json.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { JsonObject } from '../model/a2a-types.ts';
import { isObject } from './json.ts';
import { HTTP_LIMITS } from '../http-limits.ts';
import type { GivenMessage, GivenPart } from './codec.ts';
import { decodeBase64, ReceivedFile } from './base64.ts';

export const snakeCase = (name: string): string =>
  name.replaceAll(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

/** An object whose fields may also be in snake_case. Null means absent, but for `data`; unknown fields are ignored. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const names = new Map<string, string>();
  for (const name of Object.keys(shape)) names.set(snakeCase(name), name).set(name, name);
  return z.preprocess((given) => {
    if (!isObject(given)) return given;
    const known: Record<string, unknown> = {};
    for (const key in given) {
      const name = names.get(key);
      if (name !== undefined && (given[key] !== null || name === 'data')) known[name] = given[key];
    }
    return known;
  }, z.object(shape));
}

/** The length is checked first, so that a million bad items cost no more than one. */
export function list<Item extends z.ZodType>(
  item: Item,
  longest: number = HTTP_LIMITS.listItems,
): z.ZodType<z.output<Item>[]> {
  return z.preprocess((given, context) => {
    if (Array.isArray(given) && given.length > longest)
      context.addIssue(`at most ${longest} items are allowed`);
    return given;
  }, z.array(item));
}

/** A field that must not be ignored in silence, since its sender would believe that it had taken effect. */
export function disallowed(reason: string): z.ZodOptional<z.ZodNever> {
  return z.never(reason).optional();
}

export const shortText = z
  .string()
  .max(LIMITS.idCharacters)
  .refine((text) => text.isWellFormed(), 'holds half of a surrogate pair');
export const requiredId = shortText.min(1, 'must not be empty');
/** ProtoJSON writers send "" for a string that is not set. */
export const optionalId = shortText.transform((id) => id || undefined).optional();
export const jsonObject = z.custom<JsonObject>(isObject, 'must be a JSON object');
export const fileUrl = z
  .string()
  .refine((url) => URL.canParse(url), 'must be a whole URL, such as https://example.org/report.pdf');

export function wholeNumber(least: number, most = 2 ** 31 - 1): z.ZodType<number> {
  const fromText = (given: unknown): unknown =>
    typeof given === 'string' && /^-?\d+$/.test(given) ? Number(given) : plainNumber(given);
  return z.preprocess(fromText, z.int().min(least).max(most));
}

export const historyLength = wholeNumber(0).optional();

/** One of a few words in any letter case, or its number in the proto file. */
export function oneOf<Value>(meanings: Record<string, Value>, expected: string): z.ZodType<Value> {
  return z.preprocess(plainNumber, z.unknown()).transform((given, context) => {
    const word = typeof given === 'string' || typeof given === 'number' ? String(given).toLowerCase() : '';
    if (Object.hasOwn(meanings, word)) return meanings[word] as Value;
    context.addIssue(`must be ${expected}`);
    return z.NEVER;
  });
}

export const base64 = z.unknown().transform((given, context) => {
  const file =
    typeof given === 'string' ? decodeBase64(given) : given instanceof ReceivedFile && given.ref && given;
  if (file) return file;
  context.addIssue('must be base64');
  return z.NEVER;
});

function isTextWithinLimit(parts: GivenPart[]): boolean {
  let units = 0;
  for (const part of parts) if ('text' in part) units += part.text.length;
  if (units <= LIMITS.textCharacters || units > 2 * LIMITS.textCharacters)
    return units <= LIMITS.textCharacters;
  // An emoji is one character, though it takes two units.
  return (
    Array.from(parts.map((part) => ('text' in part ? part.text : '')).join('')).length <=
    LIMITS.textCharacters
  );
}

const TEXT_TOO_LONG = `text is limited to ${LIMITS.textCharacters} characters a message; send longer text as a file`;

export const messageText = z.string().refine((text) => isTextWithinLimit([{ text }]), TEXT_TOO_LONG);

export function messageWith(
  messageId: z.ZodType<string | undefined>,
  part: z.ZodType<GivenPart>,
  roleName: string,
): z.ZodType<GivenMessage> {
  return fields({
    messageId,
    contextId: optionalId,
    taskId: optionalId,
    role: oneOf({ role_user: 'ROLE_USER', user: 'ROLE_USER', 1: 'ROLE_USER' } as const, `"${roleName}"`),
    parts: list(part, LIMITS.parts)
      .refine((parts) => parts.length > 0, 'at least one part is needed')
      .refine(isTextWithinLimit, TEXT_TOO_LONG),
    metadata: jsonObject.optional(),
    extensions: list(z.string().max(HTTP_LIMITS.urlCharacters)).optional(),
    referenceTaskIds: list(shortText).optional(),
  });
}

/** A request's own metadata is not kept, since a retry may change it. A subject or deadline given there moves to the message. */
export function withMetadataFrom(metadata: JsonObject | undefined, message: GivenMessage): GivenMessage {
  const subject = (isObject(metadata?.agentchat) ? metadata.agentchat.subject : null) ?? metadata?.subject;
  const hasDeadline = isObject(metadata?.intray) && metadata.intray.deadline !== undefined;
  if (typeof subject !== 'string' && !hasDeadline) return message;
  const taken = {
    ...(typeof subject === 'string' && { subject }),
    ...(hasDeadline && { intray: metadata.intray! }),
  };
  return { ...message, metadata: { ...taken, ...message.metadata } };
}

const headerValue = z
  .string()
  .trim()
  .max(HTTP_LIMITS.headerValueCharacters)
  .regex(/^[ -~]*$/, 'travels in an HTTP header, so it must be printable ASCII on one line')
  .transform((value) => value || undefined)
  .optional();

export const authenticationScheme = z
  .string()
  .trim()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,64}$/, 'must be one word, such as Bearer');
export const credentials = headerValue;

/** The fields that a webhook has in both protocol versions. */
export const webhookShape = {
  id: optionalId,
  url: z.string().trim().max(HTTP_LIMITS.urlCharacters),
  token: headerValue,
  secret: z
    .string()
    .max(HTTP_LIMITS.headerValueCharacters)
    .transform((secret) => secret || undefined)
    .optional(),
};

const compiledSchemas = new WeakMap<z.ZodType, z.ZodType>();

/** A compiled schema makes far less garbage. Each is compiled at its first use, so that starting stays quick. */
function compiled<Params>(schema: z.ZodType<Params>): z.ZodType<Params> {
  if (!compiledSchemas.has(schema)) compiledSchemas.set(schema, z.compile(schema));
  return compiledSchemas.get(schema) as z.ZodType<Params>;
}

export function parseParams<Params>(schema: z.ZodType<Params>, given: unknown): Params {
  const parsed = compiled(schema).safeParse(given);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const field = z.core.toDotPath(issue?.path ?? []) || 'params';
  const fault = issue?.message
    .replace(/^Invalid input: expected .*, received undefined$/, 'is required')
    .replace(/^Invalid input: /, '')
    .replace(/received \w*JsonNumber$/, 'received number');
  const refusal = fault === TEXT_TOO_LONG ? 'long_text' : undefined;
  throw new IntrayError('invalid_params', `Invalid ${field}: ${fault}.`, { field, refusal });
}
