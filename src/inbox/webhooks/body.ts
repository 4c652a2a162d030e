// A delivery's body. A large one is read from the database a piece at a time, so it costs no memory and no stall.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { bytesIn, encode, type JsonText } from '../../a2a/codecs/json-text.ts';
import type { ProtocolVersion, TaskSnapshot } from '../../a2a/model/a2a-types.ts';
import { taskBySeq } from '../tasks/rows.ts';
import { readSnapshot } from '../tasks/snapshots.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { DeliveryRow, WebhookRow } from './rows.ts';
import { withOffer } from '../tasks/key-offer-status.ts';

export type WebhookPayload = (version: ProtocolVersion, task: TaskSnapshot) => JsonText;

export interface Body {
  bytes: number;
  /** Starts from the beginning each time, since the body is read once to be signed and once to be sent. */
  read(): Buffer | AsyncIterable<string>;
}

export async function bodyFor(
  { store, files }: TaskCore,
  payloadOf: WebhookPayload,
  webhook: WebhookRow,
  delivery: DeliveryRow,
): Promise<Body> {
  const task = webhook.taskSeq === null ? undefined : taskBySeq(store, webhook.taskSeq);
  const snapshot = task
    ? readSnapshot(store, withOffer(store, task))
    : { id: webhook.taskId, state: delivery.taskState, json: webhook.tombstonePayload ?? '' };
  const payload = payloadOf(webhook.protocolVersion, snapshot);
  if (typeof payload === 'string') {
    const whole = Buffer.from(payload);
    return { bytes: whole.length, read: () => whole };
  }
  let bytes = 0;
  for (const piece of payload) {
    bytes += bytesIn(piece);
    await yieldToEventLoop();
  }
  return { bytes, read: () => encode(payload, files) };
}
