// The headers and signatures of a webhook request.
import { createHmac } from 'node:crypto';
import { SECOND } from '../../shared/clock.ts';
import type { Body } from './body.ts';
import type { WebhookRow } from './rows.ts';

const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}(?:==)?|[A-Za-z\d+/]{3}=?)?$/;

/**
 * Standard Webhooks libraries read a secret as base64 unless told that it is raw. The header holds a list of
 * signatures, so a secret that could be either base64 or raw is used both ways.
 */
function standardKeys(secret: string): (Buffer | string)[] {
  const encoded = secret.replace(/^whsec_/, '');
  if (encoded === '' || !BASE64.test(encoded)) return [secret];
  const decoded = Buffer.from(encoded, 'base64');
  return encoded === secret ? [secret, decoded] : [decoded];
}

async function signatures(
  secret: string,
  id: string,
  timestamp: string,
  body: Body,
): Promise<Record<string, string>> {
  const standard = standardKeys(secret).map((key) => createHmac('sha256', key).update(`${id}.${timestamp}.`));
  const beeOs = createHmac('sha256', secret).update(`${timestamp}.`);
  const content = body.read();
  for await (const piece of Buffer.isBuffer(content) ? [content] : content)
    for (const hmac of [...standard, beeOs]) hmac.update(piece);
  return {
    'webhook-signature': standard.map((hmac) => `v1,${hmac.digest('base64')}`).join(' '),
    'X-BeeOS-Signature': `t=${timestamp},v1=${beeOs.digest('hex')}`,
  };
}

/** The headers of one attempt, signed for the moment `at`. */
export async function headersFor(
  webhook: WebhookRow,
  deliveryId: string,
  body: Body,
  at: number,
): Promise<Record<string, string>> {
  const { protocolVersion, token, scheme, credentials, secret } = webhook;
  const timestamp = String(Math.floor(at / SECOND));
  return {
    // Receivers of 0.3, such as `express.json()`, ignore a body of any other type.
    'Content-Type': protocolVersion === '0.3' ? 'application/json' : 'application/a2a+json',
    'Content-Length': String(body.bytes),
    'User-Agent': 'Intray',
    'A2A-Version': protocolVersion,
    'webhook-id': deliveryId,
    'webhook-timestamp': timestamp,
    ...(token !== null && { 'X-A2A-Notification-Token': token }),
    ...(scheme !== null && credentials !== null && { Authorization: `${scheme} ${credentials}` }),
    ...(secret !== null && (await signatures(secret, deliveryId, timestamp, body))),
  };
}
