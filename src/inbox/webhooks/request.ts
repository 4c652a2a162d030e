import { createHmac } from 'node:crypto';
import { SECOND } from '../../contract/time.ts';
import type { WebhookRow } from './rows.ts';

const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}(?:==)?|[A-Za-z\d+/]{3}=?)?$/;

const hmac = (key: Buffer | string, prefix: string, body: Buffer): Buffer =>
  createHmac('sha256', key).update(prefix).update(body).digest();

/**
 * Standard Webhooks libraries read a secret as base64 unless told that it is raw. The header holds a list,
 * so a secret that could be meant either way signs both ways.
 */
function standardKeys(secret: string): (Buffer | string)[] {
  const encoded = secret.replace(/^whsec_/, '');
  if (encoded === '' || !BASE64.test(encoded)) return [secret];
  const decoded = Buffer.from(encoded, 'base64');
  return encoded === secret ? [secret, decoded] : [decoded];
}

/** The headers of one attempt, signed for the moment `at`. */
export function headersFor(
  webhook: WebhookRow,
  deliveryId: string,
  body: Buffer,
  at: number,
): Record<string, string> {
  const { dialect, token, scheme, credentials, secret } = webhook;
  const timestamp = String(Math.floor(at / SECOND));
  const headers: Record<string, string> = {
    'Content-Type': 'application/a2a+json',
    'User-Agent': 'Intray',
    'A2A-Version': dialect,
    'webhook-id': deliveryId,
    'webhook-timestamp': timestamp,
  };
  if (token !== null) headers['X-A2A-Notification-Token'] = token;
  if (scheme !== null && credentials !== null) headers.Authorization = `${scheme} ${credentials}`;
  if (secret !== null) {
    headers['webhook-signature'] = standardKeys(secret)
      .map((key) => `v1,${hmac(key, `${deliveryId}.${timestamp}.`, body).toString('base64')}`)
      .join(' ');
    headers['X-BeeOS-Signature'] = `t=${timestamp},v1=${hmac(secret, `${timestamp}.`, body).toString('hex')}`;
  }
  return headers;
}
