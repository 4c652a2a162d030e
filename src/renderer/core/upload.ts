import { KB } from '../../shared/limits.ts';
import type { Attachment } from '../../contract/tasks.ts';
import { call } from './api.ts';

const PIECE_BYTES = 384 * KB;

interface UploadOptions {
  signal?: AbortSignal;
  onProgress?: (sentBytes: number) => void;
}

/** Puts a file in the inbox's store, a piece at a time. It is erased after an hour unless something refers to it. */
export async function uploadFile(
  file: File,
  { signal, onProgress }: UploadOptions = {},
): Promise<Attachment> {
  const upload = crypto.randomUUID();
  try {
    for (let at = 0; ; at += PIECE_BYTES) {
      const bytes = await file
        .slice(at, at + PIECE_BYTES)
        .bytes()
        .catch(() => {
          throw new Error(
            `${file.name} could not be read. It may be a folder, or have changed since you attached it.`,
          );
        });
      signal?.throwIfAborted();
      const ref = await call('desktop.upload', { upload, bytes, isLast: at + PIECE_BYTES >= file.size });
      onProgress?.(at + bytes.length);
      if (ref) return { name: file.name, mediaType: file.type || undefined, ...ref };
    }
  } catch (error) {
    await call('desktop.cancelUpload', { upload });
    throw error;
  }
}
