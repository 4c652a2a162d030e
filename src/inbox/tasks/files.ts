import type { StoredFile, StoredPart } from '../../contract/tasks.ts';
import type { Message, Part } from '../../contract/wire.ts';
import type { Store } from '../db/store.ts';

/** A message as `entries` keeps it. Its files are rows of their own, so that reading it never loads them. */
export type StoredMessage = Omit<Message, 'parts'> & { parts: StoredPart[] };

export function detachFiles({ sql }: Store, taskSeq: number, parts: readonly Part[]): StoredPart[] {
  return parts.map((part) => {
    if (!('raw' in part)) return part;
    const { raw, ...details } = part;
    const bytes = Buffer.from(raw, 'base64');
    const { lastInsertRowid } = sql('INSERT INTO files VALUES (NULL, ?, ?, ?, ?)').run(
      taskSeq,
      details.filename ?? null,
      details.mediaType ?? null,
      bytes,
    );
    return { ...details, file: Number(lastInsertRowid), size: bytes.length };
  });
}

export function readFile({ sql }: Store, taskSeq: number, fileId: number): StoredFile | undefined {
  const row = sql<{ name: string | null; mediaType: string | null; bytes: Buffer }>(
    'SELECT name, mediaType, bytes FROM files WHERE id = ? AND taskSeq = ?',
  ).get(fileId, taskSeq);
  return (
    row && {
      name: row.name ?? 'file',
      mediaType: row.mediaType ?? 'application/octet-stream',
      base64: row.bytes.toString('base64'),
    }
  );
}

export function fileBytes({ sql }: Store, fileId: number): Buffer {
  return sql<Buffer>('SELECT bytes FROM files WHERE id = ?').pluck().get(fileId) ?? Buffer.alloc(0);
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
