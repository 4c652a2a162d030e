import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { KB, MB } from '../../shared/limits.ts';

/** Called with the fraction of the work that is done, from 0 to 1. */
export type OnProgress = (fraction: number) => void;

export const CHUNK_BYTES = 256 * KB;
/** A file is flushed after this many bytes, because one large flush would delay the inbox's own commits. */
export const UNFLUSHED_BYTES = 4 * MB;

export async function* readChunks(path: string, onProgress: OnProgress): AsyncGenerator<Buffer> {
  const { size } = await stat(path);
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  for await (const chunk of file) {
    yield chunk as Buffer;
    onProgress(file.bytesRead / size);
  }
}

/** Writes a new file that only the user can read, and settles once all of it is on the disk. */
export async function writeChunks(
  path: string,
  chunks: AsyncIterable<Uint8Array | string> | Iterable<string>,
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
