// What refers to each file. A file is erased once nothing does.
import { IntrayError } from '../../shared/errors.ts';
import type { Attachment, StoredFile } from '../../contract/tasks.ts';
import type { PartDetails } from '../../a2a/model/a2a-types.ts';
import type { FileRef } from '../../a2a/model/files.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';

export type FilePart = FileRef & PartDetails;

/** Its uses go when its task does. The kinds are stored. */
export type Holder = [
  kind: 'message' | 'draft' | 'pending' | 'composer' | `upload ${string}`,
  taskSeq: number | null,
];

function missingFile(name = 'A file'): IntrayError {
  return new IntrayError('not_found', `${name} is no longer stored. Attach it again.`, { field: 'files' });
}

export function addUses(tx: Transaction, holder: Holder, parts: readonly FilePart[]): void {
  for (const { file, size, filename = null, mediaType = null } of parts) {
    // A file that is half written or half erased has no size.
    const { changes } = tx
      .sql(
        `INSERT INTO fileUses (holder, taskSeq, name, mediaType, fileId)
         SELECT ?, ?, ?, ?, id FROM files WHERE id = ? AND size = ?`,
      )
      .run(...holder, filename, mediaType, file, size);
    if (changes === 0) throw missingFile(filename ?? undefined);
  }
}

/** Returns the files that the holder had. */
export function dropUses(tx: Transaction, holder: Holder): number[] {
  return tx
    .sql<number>('DELETE FROM fileUses WHERE holder = ? AND taskSeq IS ? RETURNING fileId')
    .pluck()
    .all(...holder);
}

export function findFile({ sql }: Reader, holder: Holder, file: number): StoredFile | undefined {
  return sql<StoredFile>(
    `SELECT coalesce(name, 'file') AS name, coalesce(mediaType, 'application/octet-stream') AS mediaType, id AS file, size
     FROM fileUses JOIN files ON id = fileId WHERE holder = ? AND taskSeq IS ? AND fileId = ? ORDER BY fileUses.rowid`,
  ).get(...holder, file);
}

/** A file's number is easy to guess, so a local agent may attach only what it has added itself. */
export function requireAddedBy({ sql }: Reader, addedBy: string, attachments: readonly Attachment[]): void {
  for (const { file, name } of attachments)
    if (!sql('SELECT 1 FROM files WHERE id = ? AND addedBy = ?').get(file, addedBy)) throw missingFile(name);
}
