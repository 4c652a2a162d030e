import { KB } from '../../shared/limits.ts';
import type { StoredFile, StoredPart } from '../../contract/tasks.ts';
import type { Message, Part, PartDetails } from '../../a2a/model/a2a-types.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';

/** A message as `entries` keeps it. Its files are rows of their own, so that reading it never loads them. */
export type StoredMessage = Omit<Message, 'parts'> & { parts: StoredPart[] };

/** A multiple of three, so that each piece's base64 decodes alone. */
const PIECE_BYTES = 768 * KB;

/** `content` is the bytes, or standard base64. Returns the file's id and size. */
export function storeFile(
  tx: Transaction,
  taskSeq: number | null,
  { filename, mediaType }: PartDetails,
  content: Buffer | string,
): { file: number; size: number } {
  const size = Buffer.byteLength(content, 'base64');
  const insert = tx.sql('INSERT INTO files (taskSeq, name, mediaType, size) VALUES (?, ?, ?, ?)');
  const file = Number(insert.run(taskSeq, filename ?? null, mediaType ?? null, size).lastInsertRowid);
  const decoded = Buffer.allocUnsafe(Math.min(size, PIECE_BYTES));
  for (let start = 0, end = PIECE_BYTES; start < size; start = end, end += PIECE_BYTES) {
    const piece =
      typeof content === 'string'
        ? decoded.subarray(0, decoded.write(content.slice((start / 3) * 4, (end / 3) * 4), 'base64'))
        : content.subarray(start, end);
    tx.sql('INSERT INTO filePieces (fileId, bytes) VALUES (?, ?)').run(file, piece);
  }
  return { file, size };
}

/** Stores each part's file, and leaves a reference to it in the part. */
export function detachFiles(tx: Transaction, taskSeq: number, parts: readonly Part[]): StoredPart[] {
  return parts.map((part) => {
    if (!('raw' in part)) return part;
    const { raw, ...details } = part;
    return { ...details, ...storeFile(tx, taskSeq, details, raw) };
  });
}

export function fileBytes({ sql }: Reader, fileId: number, size: number): Buffer {
  const bytes = Buffer.alloc(size);
  const pieces = sql<Buffer>('SELECT bytes FROM filePieces WHERE fileId = ? ORDER BY rowid').pluck();
  let at = 0;
  for (const piece of pieces.iterate(fileId)) at += piece.copy(bytes, at);
  return bytes;
}

export function readFile(store: Reader, taskSeq: number, fileId: number): StoredFile | undefined {
  const row = store
    .sql<{ name: string | null; mediaType: string | null; size: number }>(
      'SELECT name, mediaType, size FROM files WHERE id = ? AND taskSeq = ?',
    )
    .get(fileId, taskSeq);
  return (
    row && {
      name: row.name ?? 'file',
      mediaType: row.mediaType ?? 'application/octet-stream',
      base64: fileBytes(store, fileId, row.size).toString('base64'),
    }
  );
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
  return message.parts.some(isRaw) ? undefined : JSON.stringify(message);
}

/** The approximate size of a message, for quotas: files at their size, the rest as JSON. */
export function weigh(message: Message): number {
  let bytes = 0;
  const parts = message.parts.map((part) => {
    if (!isRaw(part)) return part;
    bytes += Buffer.byteLength(part.raw, 'base64');
    return { ...part, raw: '' };
  });
  return bytes + JSON.stringify({ ...message, parts }).length;
}
