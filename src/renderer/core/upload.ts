import { KB } from '../../shared/limits.ts';
import type { Attachment } from '../../contract/tasks.ts';
import type { FileRef } from '../../a2a/model/files.ts';
import { call } from './api.ts';
import type { UploadOptions } from './device.ts';

const PIECE_BYTES = 384 * KB;

export async function readPiece(file: File, at: number, size: number): Promise<Uint8Array<ArrayBuffer>> {
  try {
    return new Uint8Array(await file.slice(at, at + size).arrayBuffer());
  } catch {
    throw new Error(
      `${file.name} could not be read. It may be a folder, or have changed since you attached it.`,
    );
  }
}

async function uploadInPieces(file: File, { signal, onProgress }: UploadOptions): Promise<FileRef> {
  const upload = crypto.randomUUID();
  try {
    for (let at = 0; ; at += PIECE_BYTES) {
      const bytes = await readPiece(file, at, PIECE_BYTES);
      signal?.throwIfAborted();
      const ref = await call('desktop.upload', { upload, bytes, isLast: at + PIECE_BYTES >= file.size });
      onProgress?.(at + bytes.length);
      if (ref) return ref;
    }
  } catch (error) {
    await call('desktop.cancelUpload', { upload });
    throw error;
  }
}

/** Puts a file in the inbox's store. It is erased after an hour unless something refers to it. */
export async function uploadFile(file: File, options: UploadOptions = {}): Promise<Attachment> {
  const ref = await (window.intray.device?.upload ?? uploadInPieces)(file, options);
  return { name: file.name, mediaType: file.type || undefined, ...ref };
}
