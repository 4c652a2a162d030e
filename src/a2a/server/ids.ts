// Ids derive from the request, so that the relay and the laptop derive the same ones and a retry creates nothing new.
import { createHmac } from 'node:crypto';
import { ReceivedFile } from '../codecs/base64.ts';
import { JsonNumber } from '../../shared/json.ts';
import type { GivenMessage } from '../codecs/codec.ts';
import { bytesIn, encode } from '../codecs/json-text.ts';
import type { FileRef, FileSource } from '../model/files.ts';
import { isObject } from '../codecs/json.ts';

/** Version 4 in form, since some callers accept no other. */
function asUuid(hex: string): string {
  const variant = '89ab'.charAt(Number.parseInt(hex.charAt(16), 16) % 4);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/** A number's value with no needless zeros, so that `1.50` and `15e-1` are one. */
function decimalOf(text: string): string {
  const [, sign, whole = '', fraction = '', exponent = '0'] =
    /^(-?)(\d*)\.?(\d*)(?:e(.+))?$/i.exec(text) ?? [];
  const digits = (whole + fraction).replace(/^0+/, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  const power = Number(exponent) - fraction.length + digits.length - end;
  return end === 0 ? '0' : `${sign}${digits.slice(0, end)}e${power}`;
}

/** The canonical form while it is written. */
interface Form {
  pieces: (string | FileRef)[];
  /** Every number is written as the nearest double, as it was for the ids that 0.1.0 stored. */
  isRounded: boolean;
  /** Rounding would change the form. */
  hasLongNumber: boolean;
}

function numberText(form: Form, number: number | JsonNumber): string {
  const text = typeof number === 'number' ? String(number) : number.text;
  const double = Number(text);
  const isShort =
    Math.abs(double) <= Number.MAX_SAFE_INTEGER &&
    (typeof number === 'number' || decimalOf(text) === decimalOf(String(double)));
  form.hasLongNumber ||= !isShort;
  return isShort || form.isRounded ? JSON.stringify(double) : `#${decimalOf(text)}`;
}

/**
 * Appends a canonical form of a JSON value to `pending`, and returns what of that is not yet in `form.pieces`.
 * Keys are sorted, strings are led by their length, and a file is the string of its standard base64.
 * Stored ids depend on this form.
 */
function feed(form: Form, pending: string, value: unknown): string {
  let text = pending;
  if (typeof value === 'string') return `${text}"${value.length}:${value}`;
  if (typeof value === 'number' || value instanceof JsonNumber) return `${text}${numberText(form, value)},`;
  if (value instanceof Buffer) return feed(form, text, value.toString('base64'));
  if (value instanceof ReceivedFile && value.ref) {
    form.pieces.push(`${text}"${bytesIn(value.ref)}:`, value.ref);
    return '';
  }
  if (Array.isArray(value)) {
    text += '[';
    for (const item of value) text = feed(form, text, item);
    text += ']';
  } else if (isObject(value)) {
    text += '{';
    for (const key of Object.keys(value).sort()) text = feed(form, feed(form, text, key), value[key]);
    text += '}';
  } else text += `${JSON.stringify(value ?? null)},`;
  return text;
}

export interface MessageOrigin {
  agentId: string;
  contactId: string;
  /** Set where two equal requests must not be taken for one. */
  nonce: string | null;
}

/** The length of a file comes before its bytes, and other fields may follow it on the wire, so a stored file is read again. */
export async function messageIds(
  idSecret: Buffer,
  { agentId, contactId, nonce }: MessageOrigin,
  message: GivenMessage,
  attachments: string[],
  files: FileSource,
  isRounded = false,
): Promise<{ operationId: string; messageId: string; hasLongNumber: boolean }> {
  const { messageId, taskId, contextId, parts, metadata } = message;
  const hmac = createHmac('sha256', idSecret);
  const inputs = [contactId, agentId, nonce, messageId, taskId, contextId, parts, metadata, attachments];
  const form: Form = { pieces: [], isRounded, hasLongNumber: false };
  const last = feed(form, '', inputs);
  if (form.pieces.length > 0) for await (const chunk of encode(form.pieces, files)) hmac.update(chunk);
  const digest = hmac.update(last).digest('hex');
  return {
    operationId: asUuid(digest),
    messageId: messageId ?? asUuid(digest.slice(32)),
    hasLongNumber: form.hasLongNumber,
  };
}

/** `seed` is the operation id of the send that carries the webhook, or else the request's nonce. */
export function webhookId(idSecret: Buffer, seed: string, url: string): string {
  return asUuid(createHmac('sha256', idSecret).update(`webhook ${seed} ${url}`).digest('hex'));
}
