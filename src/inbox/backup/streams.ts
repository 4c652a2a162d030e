import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { KB, MB } from '../../shared/limits.ts';

/** Told what share of the work is done, from 0 to 1. */
export type Report = (share: number) => void;

export const CHUNK_BYTES = 256 * KB;
/** Left to pile up and then flushed at once, a large file would keep the inbox's own commits waiting for the disk. */
export const UNFLUSHED_BYTES = 4 * MB;

export async function* chunksOf(path: string, report: Report): AsyncGenerator<Buffer> {
  const { size } = await stat(path);
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  for await (const chunk of file) {
    yield chunk as Buffer;
    report(file.bytesRead / size);
  }
}

/** Writes a new file that only the user can read, and settles once all of it is on the disk. */
export async function writeChunks(
  path: string,
  chunks: AsyncIterable<Uint8Array> | Iterable<string>,
): Promise<void> {
  const file = await open(path, 'wx', 0o600);
  try {
    let unflushed = 0;
    for await (const chunk of chunks) {
      await file.appendFile(chunk);
      unflushed += chunk.length;
      if (unflushed < UNFLUSHED_BYTES) continue;
      await file.datasync();
      unflushed = 0;
    }
    await file.sync();
  } finally {
    await file.close();
  }
}
