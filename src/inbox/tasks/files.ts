import { MB } from '../../contract/limits.ts';
import type { StoredFile, StoredPart } from '../../contract/tasks.ts';
import type { Message, Part } from '../../contract/wire.ts';
import type { Store } from '../db/store.ts';

/** A message as `entries` keeps it. Its files are rows of their own, so that reading it never loads them. */
export type StoredMessage = Omit<Message, 'parts'> & { parts: StoredPart[] };

/** Base64 digits: a multiple of four, so that each piece decodes alone. */
const PIECE_DIGITS = MB;

export function detachFiles({ sql }: Store, taskSeq: number, parts: readonly Part[]): StoredPart[] {
  return parts.map((part) => {
    if (!('raw' in part)) return part;
    const { raw, ...details } = part;
    const size = Buffer.byteLength(raw, 'base64');
    const { filename = null, mediaType = null } = details;
    const file = Number(
      sql('INSERT INTO files VALUES (NULL, ?, ?, ?, ?)').run(taskSeq, filename, mediaType, size)
        .lastInsertRowid,
    );
    const piece = Buffer.allocUnsafe(Math.min(size, PIECE_DIGITS));
    for (let at = 0; at < raw.length; at += PIECE_DIGITS) {
      const length = piece.write(raw.slice(at, at + PIECE_DIGITS), 'base64');
      sql('INSERT INTO filePieces VALUES (?, ?)').run(file, piece.subarray(0, length));
    }
    return { ...details, file, size };
  });
}

export function fileBytes({ sql }: Store, fileId: number, size: number): Buffer {
  const bytes = Buffer.alloc(size);
  const pieces = sql<Buffer>('SELECT bytes FROM filePieces WHERE fileId = ? ORDER BY rowid').pluck();
  let at = 0;
  for (const piece of pieces.iterate(fileId)) at += piece.copy(bytes, at);
  return bytes;
}

export function readFile(store: Store, taskSeq: number, fileId: number): StoredFile | undefined {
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

/** Puts the files back. `base64Of` gives what stands for each one's bytes. */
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

/** A message that holds no file is stored and sent as the same text, so that text is written only once. */
export function plainJson(message: Message): string | undefined {
  return message.parts.some(isRaw) ? undefined : JSON.stringify(message);
}

/** What a message adds to its task, near enough for quotas: files at their size, the rest as JSON. */
export function weigh(message: Message): number {
  let bytes = 0;
  const parts = message.parts.map((part) => {
    if (!isRaw(part)) return part;
    bytes += Buffer.byteLength(part.raw, 'base64');
    return { ...part, raw: '' };
  });
  return bytes + JSON.stringify({ ...message, parts }).length;
}
