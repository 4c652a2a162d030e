// A backup is the inbox's SQLite file, compressed with Zstandard and encrypted with age. The database carries its own version.
import { fdatasyncSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ReadableStream as NodeReadableStream } from 'node:stream/web';
import { constants, createZstdCompress, createZstdDecompress } from 'node:zlib';
import { Decrypter, Encrypter } from 'age-encryption';
import Database from 'better-sqlite3';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { damagedBackup, notABackup } from './header.ts';
import { packNotes } from './notes.ts';
import { CHUNK_BYTES, readChunks, type OnProgress, UNFLUSHED_BYTES, writeChunks } from './streams.ts';

const PAGES_A_STEP = UNFLUSHED_BYTES / 4096;
/** Roughly the fraction of a backup's time that the snapshot takes. */
const SNAPSHOT_FRACTION = 0.25;

const webStreamOf = (chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> =>
  NodeReadableStream.from(chunks) as ReadableStream<Uint8Array>;

/** Copies the inbox as it is at this moment, while the service goes on writing to it. */
async function takeSnapshot(inboxPath: string, snapshotPath: string, onProgress: OnProgress): Promise<void> {
  const db = new Database(inboxPath, { readonly: true });
  const snapshot = await open(snapshotPath, 'wx', 0o600);
  try {
    // Outside a transaction, SQLite would start the copy over at each commit of the service.
    db.exec('PRAGMA cache_size = 64; BEGIN; SELECT 1 FROM identity');
    await db.backup(snapshotPath, {
      progress({ totalPages, remainingPages }) {
        fdatasyncSync(snapshot.fd);
        onProgress(1 - remainingPages / totalPages);
        return PAGES_A_STEP;
      },
    });
  } finally {
    db.close();
    await snapshot.close();
  }
}

export interface PackOptions {
  inboxPath: string;
  snapshotPath: string;
  backupPath: string;
  passphrase: string;
}

export async function pack(job: PackOptions, onProgress: OnProgress): Promise<void> {
  await takeSnapshot(job.inboxPath, job.snapshotPath, (fraction) => onProgress(fraction * SNAPSHOT_FRACTION));
  await packNotes(dirname(job.inboxPath), job.snapshotPath);
  const encrypter = new Encrypter();
  encrypter.setPassphrase(job.passphrase);
  await pipeline(
    readChunks(job.snapshotPath, (fraction) =>
      onProgress(SNAPSHOT_FRACTION + fraction * (1 - SNAPSHOT_FRACTION)),
    ),
    createZstdCompress({ chunkSize: CHUNK_BYTES, params: { [constants.ZSTD_c_compressionLevel]: 1 } }),
    async (compressed: AsyncIterable<Uint8Array>) =>
      writeChunks(job.backupPath, await encrypter.encrypt(webStreamOf(compressed))),
  );
}

export interface UnpackOptions {
  backupPath: string;
  inboxPath: string;
  passphrase: string;
}

export async function unpack(
  { backupPath, inboxPath, passphrase }: UnpackOptions,
  onProgress: OnProgress,
): Promise<void> {
  const decrypter = new Decrypter();
  decrypter.addPassphrase(passphrase);
  try {
    await pipeline(
      await decrypter.decrypt(webStreamOf(readChunks(backupPath, onProgress))),
      createZstdDecompress({ chunkSize: CHUNK_BYTES }),
      (database: AsyncIterable<Uint8Array>) => writeChunks(inboxPath, database),
    );
  } catch (error) {
    const { syscall, code } = error as NodeJS.ErrnoException;
    if (syscall) throw error;
    if (code?.startsWith('ZSTD_')) throw notABackup(backupPath);
    if (!messageOf(error).startsWith('no identity matched')) throw damagedBackup(backupPath);
    throw new IntrayError(
      'invalid_params',
      'That passphrase does not open this backup. Capitals count, so check Caps Lock and the keyboard layout.',
      { field: 'passphrase' },
    );
  }
}
