// The bytes of every file, in SQLite. They are written in short commits and read in short steps, so a large one stalls nothing.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { KB, LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { FileRef, FileStore, FileWriter } from '../../a2a/model/files.ts';
import type { Reader, Transaction } from '../../sqlite/store.ts';
import type { Core } from '../core/core.ts';
import { addUses, dropUses, type FilePart, type Holder } from './uses.ts';
import { countGarbage } from '../../shared/garbage.ts';

/** A multiple of three: see `FileSource`. */
const PIECE_BYTES = 384 * KB;

export interface Files extends FileStore {
  /** `addedBy` names the local agent that alone, besides the owner, may attach the file. */
  create(addedBy?: string): FileWriter;
  /** Makes these the files that a holder keeps. One that nothing keeps any more is erased. */
  keep(tx: Transaction, holder: Holder, parts: readonly FilePart[]): void;
}

function insertFile(tx: Transaction, eraseAt: number, addedBy: string | null): number {
  const insert = tx.sql('INSERT INTO files (size, eraseAt, addedBy) VALUES (-1, ?, ?)');
  return Number(insert.run(eraseAt, addedBy).lastInsertRowid);
}

function insertPiece(tx: Transaction, file: number, bytes: Uint8Array): void {
  if (bytes.length > 0) tx.sql('INSERT INTO filePieces (fileId, bytes) VALUES (?, ?)').run(file, bytes);
}

/** Stores bytes that are already in memory, for a message of the same transaction. */
export function storeWhole(tx: Transaction, bytes: Buffer): FileRef {
  const file = insertFile(tx, 0, null);
  for (let at = 0; at < bytes.length; at += PIECE_BYTES)
    insertPiece(tx, file, bytes.subarray(at, at + PIECE_BYTES));
  tx.sql('UPDATE files SET size = ? WHERE id = ?').run(bytes.length, file);
  return { file, size: bytes.length };
}

/** Only for a file that is known to be small. */
export function readWhole({ sql }: Reader, { file }: FileRef): Buffer {
  return Buffer.concat(
    sql<Buffer>('SELECT bytes FROM filePieces WHERE fileId = ? ORDER BY rowid').pluck().all(file),
  );
}

export async function* readPieces({ sql }: Reader, { file, size }: FileRef): AsyncGenerator<Buffer> {
  const next = sql<[number, Buffer]>(
    'SELECT rowid, bytes FROM filePieces WHERE fileId = ? AND rowid > ? ORDER BY rowid LIMIT 1',
  ).raw();
  for (let done = 0, rowid = 0; done < size;) {
    if (done > 0) await yieldToEventLoop();
    const piece = next.get(file, rowid);
    if (!piece) throw new IntrayError('not_found', 'The file was deleted while it was being read.');
    countGarbage(piece[1].length);
    rowid = piece[0];
    done += piece[1].length;
    yield piece[1];
  }
}

export function createFiles({ store, clock, reclaimer, checkpoints }: Core): Files {
  function create(addedBy?: string): FileWriter {
    let piece: Buffer | undefined;
    let file: number | undefined;
    let [filled, size] = [0, 0];

    async function commit(isLast: boolean): Promise<number> {
      // What is written during a checkpoint would have to be copied on this thread.
      if (size > filled) await checkpoints.finished();
      const eraseAt = clock.now() + LIMITS.unusedFileMs;
      file = await store.write((tx) => {
        const id = file ?? insertFile(tx, eraseAt, addedBy ?? null);
        const { changes } = tx
          .sql('UPDATE files SET size = ?, eraseAt = ? WHERE id = ? AND eraseAt > 0')
          .run(isLast ? size : -1, eraseAt, id);
        if (changes === 0) throw new IntrayError('conflict', 'The file was given up before it had all come.');
        if (piece) insertPiece(tx, id, piece.subarray(0, filled));
        return id;
      });
      countGarbage(filled);
      if (size > filled) store.emptyCache();
      filled = 0;
      reclaimer.runBy(eraseAt);
      return file;
    }

    return {
      async write(bytes) {
        for (let at = 0; at < bytes.length;) {
          const taken = bytes.subarray(at, at + PIECE_BYTES - filled);
          (piece ??= Buffer.allocUnsafe(PIECE_BYTES)).set(taken, filled);
          at += taken.length;
          size += taken.length;
          filled += taken.length;
          if (filled === PIECE_BYTES) await commit(false);
        }
      },
      async end() {
        const id = await commit(true);
        piece = undefined;
        return { file: id, size };
      },
      discard() {
        const isUnused = 'id = ? AND eraseAt NOT NULL';
        if (file === undefined || !store.db.open) return;
        if (!store.sql(`SELECT 1 FROM files WHERE ${isUnused}`).get(file)) return;
        store.writeLater((tx) => {
          tx.sql(`UPDATE files SET eraseAt = 0 WHERE ${isUnused}`).run(file);
          tx.afterCommit(() => reclaimer.runBy(0));
        });
      },
    };
  }

  return {
    create,
    read: (ref) => readPieces(store, ref),
    keep(tx, holder, parts) {
      const dropped = dropUses(tx, holder);
      addUses(tx, holder, parts);
      if (dropped.some((file) => !parts.some((part) => part.file === file)))
        tx.afterCommit(() => reclaimer.runBy(0));
    },
  };
}
