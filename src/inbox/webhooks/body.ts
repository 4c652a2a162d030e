// A delivery's body. Files are read from the database a piece at a time, so a large one costs no memory and no stall.
import { randomUUID } from 'node:crypto';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { ProtocolVersion, TaskSnapshot } from '../../a2a/model/a2a-types.ts';
import type { Reader } from '../../sqlite/store.ts';
import { taskBySeq } from '../tasks/rows.ts';
import { readSnapshot } from '../tasks/snapshots.ts';
import type { DeliveryRow, WebhookRow } from './rows.ts';

export type WebhookPayload = (version: ProtocolVersion, task: TaskSnapshot) => string;

export interface Body {
  bytes: number;
  /** Starts from the beginning each time, since the body is read once to be signed and once to be sent. */
  read(): Buffer | AsyncIterable<Buffer>;
}

/** Pieces can be encoded one by one, because each but the last is a multiple of three bytes long. */
async function* readBase64({ sql }: Reader, fileId: number): AsyncGenerator<Buffer> {
  const pieces = sql<number>('SELECT rowid FROM filePieces WHERE fileId = ? ORDER BY rowid')
    .pluck()
    .all(fileId);
  for (const rowid of pieces) {
    const piece = sql<Buffer>('SELECT bytes FROM filePieces WHERE rowid = ? AND fileId = ?')
      .pluck()
      .get(rowid, fileId);
    yield Buffer.from(piece?.toString('base64') ?? '', 'latin1');
    await yieldToEventLoop();
  }
}

export function bodyFor(
  store: Reader,
  payloadOf: WebhookPayload,
  webhook: WebhookRow,
  delivery: DeliveryRow,
): Body {
  const task = webhook.taskSeq === null ? undefined : taskBySeq(store, webhook.taskSeq);
  // The delimiter is random, so that no sender's text can be mistaken for a file's placeholder.
  const delimiter = randomUUID();
  let base64Bytes = 0;
  function placeholderFor(fileId: number, size: number): string {
    base64Bytes += 4 * Math.ceil(size / 3);
    return `${delimiter}${fileId}${delimiter}`;
  }
  const snapshot = task
    ? readSnapshot(store, task, { base64Of: placeholderFor })
    : { id: webhook.taskId, state: delivery.taskState, json: webhook.tombstonePayload ?? '' };
  const segments = payloadOf(webhook.protocolVersion, snapshot)
    .split(delimiter)
    .map((text, index) => (index % 2 === 0 ? Buffer.from(text) : Number(text)));

  async function* withFiles(): AsyncGenerator<Buffer> {
    for (const segment of segments)
      yield* typeof segment === 'number' ? readBase64(store, segment) : [segment];
  }
  const texts = segments.filter((segment) => typeof segment !== 'number');
  const whole = segments.length === 1 ? texts[0] : undefined;
  return {
    bytes: texts.reduce((sum, text) => sum + text.length, base64Bytes),
    read: () => whole ?? withFiles(),
  };
}
