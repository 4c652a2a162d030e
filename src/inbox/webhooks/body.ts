// A delivery's body. Files are read from the database a piece at a time, so a large one costs no memory and no stall.
import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ProtocolVersion, TaskSnapshot } from '../../a2a/model/a2a-types.ts';
import type { Reader } from '../../sqlite/store.ts';
import { taskBySeq } from '../tasks/rows.ts';
import { snapshotOf } from '../tasks/snapshots.ts';
import type { DeliveryRow, WebhookRow } from './rows.ts';

export type WebhookPayload = (dialect: ProtocolVersion, task: TaskSnapshot) => string;

export interface Body {
  bytes: number;
  /** From the start each time, since it is read once to be signed and once to be sent. */
  read(): Buffer | AsyncIterable<Buffer>;
}

/** Every stored piece but a file's last is a whole number of base64 groups. */
async function* base64Of({ sql }: Reader, fileId: number): AsyncGenerator<Buffer> {
  const pieces = sql<number>('SELECT rowid FROM filePieces WHERE fileId = ? ORDER BY rowid')
    .pluck()
    .all(fileId);
  for (const rowid of pieces) {
    const piece = sql<Buffer>('SELECT bytes FROM filePieces WHERE rowid = ? AND fileId = ?')
      .pluck()
      .get(rowid, fileId);
    yield Buffer.from(piece?.toString('base64') ?? '', 'latin1');
    await nextTurn();
  }
}

export function bodyFor(
  store: Reader,
  payloadOf: WebhookPayload,
  webhook: WebhookRow,
  delivery: DeliveryRow,
): Body {
  const task = webhook.taskSeq === null ? undefined : taskBySeq(store, webhook.taskSeq);
  // Random, so that no sender's text can pass for the place of a file.
  const mark = randomUUID();
  let fileDigits = 0;
  function placeOf(fileId: number, size: number): string {
    fileDigits += 4 * Math.ceil(size / 3);
    return `${mark}${fileId}${mark}`;
  }
  const snapshot = task
    ? snapshotOf(store, task, { base64Of: placeOf })
    : { id: webhook.taskId, state: delivery.taskState, json: webhook.farewell ?? '' };
  const stretches = payloadOf(webhook.dialect, snapshot)
    .split(mark)
    .map((text, index) => (index % 2 === 0 ? Buffer.from(text) : Number(text)));

  async function* withFiles(): AsyncGenerator<Buffer> {
    for (const stretch of stretches)
      yield* typeof stretch === 'number' ? base64Of(store, stretch) : [stretch];
  }
  const texts = stretches.filter((stretch) => typeof stretch !== 'number');
  const whole = stretches.length === 1 ? texts[0] : undefined;
  return {
    bytes: texts.reduce((sum, text) => sum + text.length, fileDigits),
    read: () => whole ?? withFiles(),
  };
}
