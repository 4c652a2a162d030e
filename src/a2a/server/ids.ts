// Ids derive from the request, so that the relay and the laptop derive the same ones and a retry creates nothing new.
import { createHmac, type Hmac } from 'node:crypto';
import type { Message } from '../model/a2a-types.ts';
import { isObject } from '../codecs/json.ts';
import { HTTP_LIMITS } from '../http-limits.ts';

/** Version 4 in form, since some callers accept no other. */
function asUuid(hex: string): string {
  const variant = '89ab'.charAt(Number.parseInt(hex.charAt(16), 16) % 4);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

/**
 * Appends a canonical form of a JSON value to `pending`, and returns what of that the hash has yet to take.
 * Keys are sorted, and strings are led by their length, so that a file is hashed with no copying or escaping.
 * Stored ids depend on this form.
 */
function feed(hmac: Hmac, pending: string, value: unknown): string {
  let text = pending;
  if (text.length >= HTTP_LIMITS.longStringBytes) {
    hmac.update(text);
    text = '';
  }
  if (typeof value === 'string') {
    text += `"${value.length}:`;
    if (value.length < HTTP_LIMITS.longStringBytes) return text + value;
    hmac.update(text).update(value);
    return '';
  }
  if (Array.isArray(value)) {
    text += '[';
    for (const item of value) text = feed(hmac, text, item);
    text += ']';
  } else if (isObject(value)) {
    text += '{';
    for (const key of Object.keys(value).sort()) text = feed(hmac, feed(hmac, text, key), value[key]);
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

export function messageIds(
  idSecret: Buffer,
  { agentId, contactId, nonce }: MessageOrigin,
  message: Omit<Message, 'messageId'> & { messageId?: string },
  attachments: string[],
): { operationId: string; messageId: string } {
  const { messageId, taskId, contextId, parts, metadata } = message;
  const hmac = createHmac('sha256', idSecret);
  const inputs = [contactId, agentId, nonce, messageId, taskId, contextId, parts, metadata, attachments];
  const digest = hmac.update(feed(hmac, '', inputs)).digest('hex');
  return { operationId: asUuid(digest), messageId: messageId ?? asUuid(digest.slice(32)) };
}

/** `seed` is the operation id of the send that carries the webhook, or else the request's nonce. */
export function webhookId(idSecret: Buffer, seed: string, url: string): string {
  return asUuid(createHmac('sha256', idSecret).update(`webhook ${seed} ${url}`).digest('hex'));
}
