// Ids derive from the request, so that the relay and the laptop derive the same ones and a retry creates nothing new.
import { createHmac } from 'node:crypto';
import { ReceivedFile } from '../codecs/base64.ts';
import type { GivenMessage } from '../codecs/codec.ts';
import { bytesIn, encode } from '../codecs/json-text.ts';
import type { FileRef, FileSource } from '../model/files.ts';
import { isObject } from '../codecs/json.ts';

/** Version 4 in form, since some callers accept no other. */
function asUuid(hex: string): string {
  const variant = '89ab'.charAt(Number.parseInt(hex.charAt(16), 16) % 4);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/**
 * Appends a canonical form of a JSON value to `pending`, and returns what of that is not yet in `pieces`.
 * Keys are sorted, strings are led by their length, and a file is the string of its standard base64.
 * Stored ids depend on this form.
 */
function feed(pieces: (string | FileRef)[], pending: string, value: unknown): string {
  let text = pending;
  if (typeof value === 'string') return `${text}"${value.length}:${value}`;
  if (value instanceof Buffer) return feed(pieces, text, value.toString('base64'));
  if (value instanceof ReceivedFile && value.ref) {
    pieces.push(`${text}"${bytesIn(value.ref)}:`, value.ref);
    return '';
  }
  if (Array.isArray(value)) {
    text += '[';
    for (const item of value) text = feed(pieces, text, item);
    text += ']';
  } else if (isObject(value)) {
    text += '{';
    for (const key of Object.keys(value).sort()) text = feed(pieces, feed(pieces, text, key), value[key]);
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
): Promise<{ operationId: string; messageId: string }> {
  const { messageId, taskId, contextId, parts, metadata } = message;
  const hmac = createHmac('sha256', idSecret);
  const inputs = [contactId, agentId, nonce, messageId, taskId, contextId, parts, metadata, attachments];
  const pieces: (string | FileRef)[] = [];
  const last = feed(pieces, '', inputs);
  if (pieces.length > 0) for await (const chunk of encode(pieces, files)) hmac.update(chunk);
  const digest = hmac.update(last).digest('hex');
  return { operationId: asUuid(digest), messageId: messageId ?? asUuid(digest.slice(32)) };
}

/** `seed` is the operation id of the send that carries the webhook, or else the request's nonce. */
export function webhookId(idSecret: Buffer, seed: string, url: string): string {
  return asUuid(createHmac('sha256', idSecret).update(`webhook ${seed} ${url}`).digest('hex'));
}
