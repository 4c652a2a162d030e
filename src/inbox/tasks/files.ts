import type { StoredPart } from '../../contract/tasks.ts';
import type { Message, Part } from '../../a2a/model/a2a-types.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import { storeWhole } from '../files/file-store.ts';
import { addUses } from '../files/uses.ts';

/** A message as `entries` keeps it. Its files are rows of their own, so that reading it never loads them. */
export type StoredMessage = Omit<Message, 'parts'> & { parts: StoredPart[] };

/** Stores each part's file, and leaves a reference to it in the part. */
export function detachFiles(tx: Transaction, taskSeq: number, parts: readonly Part[]): StoredPart[] {
  const stored = parts.map((part) => {
    if (!('raw' in part)) return part;
    const { raw, ...details } = part;
    return { ...details, ...storeWhole(tx, Buffer.from(raw, 'base64')) };
  });
  addUses(
    tx,
    ['message', taskSeq],
    stored.filter((part) => 'file' in part),
  );
  return stored;
}

export function fileBytes({ sql }: Reader, fileId: number, size: number): Buffer {
  const bytes = Buffer.alloc(size);
  const pieces = sql<Buffer>('SELECT bytes FROM filePieces WHERE fileId = ? ORDER BY rowid').pluck();
  let at = 0;
  for (const piece of pieces.iterate(fileId)) at += piece.copy(bytes, at);
  return bytes;
}

/** Turns stored parts back into A2A parts. `base64Of` returns a file's bytes, or a placeholder for them. */
export function attachFiles(
  parts: readonly StoredPart[],
  base64Of: (fileId: number, size: number) => string,
): Part[] {
  return parts.map((part) => {
    if (!('file' in part)) return part;
    const { file, size, ...details } = part;
    return { raw: base64Of(file, size), ...details };
  });
}

const isRaw = (part: Part): part is Part & { raw: string } => 'raw' in part;

/** The JSON of a message with no file. It is both stored and sent, so the message is serialised only once. */
export function plainJson(message: Message): string | undefined {
  return message.parts.some((part) => isRaw(part) || 'file' in part) ? undefined : JSON.stringify(message);
}

/** The approximate size of a message, for quotas: files at their size, the rest as JSON. */
export function weigh(message: Message): number {
  let bytes = 0;
  const parts = message.parts.map((part) => {
    if ('file' in part) bytes += part.size;
    if (!isRaw(part)) return part;
    bytes += Buffer.byteLength(part.raw, 'base64');
    return { ...part, raw: '' };
  });
  return bytes + JSON.stringify({ ...message, parts }).length;
}
