// Ids derive from the request, so that the relay and the laptop name a thing alike and a replay makes nothing new.
import { createHmac } from 'node:crypto';
import type { Message } from '../contract/wire.ts';
import { canonicalJson } from './json.ts';

/** Version 4 in form, since some callers accept no other. */
function asUuid(hex: string): string {
  const variant = '89ab'.charAt(Number.parseInt(hex.charAt(16), 16) % 4);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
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
  const { messageId, taskId, contextId, metadata } = message;
  const files: string[] = [];
  // A file is hashed where it lies, and its length keeps its place.
  const parts = message.parts.map((part) => {
    if (!('raw' in part)) return part;
    files.push(part.raw);
    return { ...part, raw: part.raw.length };
  });
  const hmac = createHmac('sha256', idSecret);
  hmac.update(
    canonicalJson([contactId, agentId, nonce, messageId, taskId, contextId, parts, metadata, attachments]),
  );
  for (const file of files) hmac.update(file, 'latin1');
  const digest = hmac.digest('hex');
  return { operationId: asUuid(digest), messageId: messageId ?? asUuid(digest.slice(32)) };
}

/** `occasion` is the operation id of the send that carries the webhook, or else the request's nonce. */
export function webhookId(idSecret: Buffer, occasion: string, url: string): string {
  return asUuid(createHmac('sha256', idSecret).update(`webhook ${occasion} ${url}`).digest('hex'));
}
