// A backup is the inbox's SQLite file, compressed with Zstandard and encrypted with age. The database carries its own version.
import { fdatasyncSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { ReadableStream as NodeReadableStream } from 'node:stream/web';
import { constants, createZstdCompress, createZstdDecompress } from 'node:zlib';
import { Decrypter, Encrypter } from 'age-encryption';
import Database from 'better-sqlite3';
import { messageOf, IntrayError } from '../../shared/errors.ts';
import { cutOrChanged, notABackup } from './header.ts';
import { CHUNK_BYTES, chunksOf, type Report, UNFLUSHED_BYTES, writeChunks } from './streams.ts';

const PAGES_A_STEP = UNFLUSHED_BYTES / 4096;
/** Roughly the share of a backup's time that the snapshot takes. */
const SNAPSHOT_SHARE = 0.25;

const webStreamOf = (chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> =>
  NodeReadableStream.from(chunks) as ReadableStream<Uint8Array>;

/** Copies the inbox as it is at this moment, while the service goes on writing to it. */
async function takeSnapshot(inboxPath: string, snapshotPath: string, report: Report): Promise<void> {
  const db = new Database(inboxPath, { readonly: true });
  const snapshot = await open(snapshotPath, 'wx', 0o600);
  try {
    // Outside a transaction, SQLite would start the copy over at each commit of the service.
    db.exec('PRAGMA cache_size = 64; BEGIN; SELECT 1 FROM identity');
    await db.backup(snapshotPath, {
      progress({ totalPages, remainingPages }) {
        fdatasyncSync(snapshot.fd);
        report(1 - remainingPages / totalPages);
        return PAGES_A_STEP;
      },
    });
  } finally {
    db.close();
    await snapshot.close();
  }
}

export interface Packing {
  inboxPath: string;
  snapshotPath: string;
  backupPath: string;
  passphrase: string;
}

export async function pack(job: Packing, report: Report): Promise<void> {
  await takeSnapshot(job.inboxPath, job.snapshotPath, (share) => report(share * SNAPSHOT_SHARE));
  const encrypter = new Encrypter();
  encrypter.setPassphrase(job.passphrase);
  await pipeline(
    chunksOf(job.snapshotPath, (share) => report(SNAPSHOT_SHARE + share * (1 - SNAPSHOT_SHARE))),
    createZstdCompress({ chunkSize: CHUNK_BYTES, params: { [constants.ZSTD_c_compressionLevel]: 1 } }),
    async (compressed: AsyncIterable<Uint8Array>) =>
      writeChunks(job.backupPath, await encrypter.encrypt(webStreamOf(compressed))),
  );
}

export interface Unpacking {
  backupPath: string;
  inboxPath: string;
  passphrase: string;
}

export async function unpack(
  { backupPath, inboxPath, passphrase }: Unpacking,
  report: Report,
): Promise<void> {
  const decrypter = new Decrypter();
  decrypter.addPassphrase(passphrase);
  try {
    await pipeline(
      await decrypter.decrypt(webStreamOf(chunksOf(backupPath, report))),
      createZstdDecompress({ chunkSize: CHUNK_BYTES }),
      (database: AsyncIterable<Uint8Array>) => writeChunks(inboxPath, database),
    );
  } catch (error) {
    const { syscall, code } = error as NodeJS.ErrnoException;
    if (syscall) throw error;
    if (code?.startsWith('ZSTD_')) throw notABackup(backupPath);
    if (!messageOf(error).startsWith('no identity matched')) throw cutOrChanged(backupPath);
    throw new IntrayError(
      'invalid_params',
      'That passphrase does not open this backup. Capitals count, so check Caps Lock and the keyboard layout.',
      { field: 'passphrase' },
    );
  }
}
