// Moves files between the page, the disk and the service, as bytes and a piece at a time.
import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { FileAddress } from '../contract/desktop.ts';
import type { StoredFile } from '../contract/tasks.ts';
import type { FileRef, FileWriter } from '../a2a/model/files.ts';
import type { ServiceHost } from './service-host.ts';

/** By the id that the page chose. */
const uploads = new Map<string, FileWriter>();

export function cancelUpload(upload: string): void {
  uploads.get(upload)?.discard();
  uploads.delete(upload);
}

/** Returns the file once its last piece has come. */
export async function uploadPiece(
  host: ServiceHost,
  { upload, bytes, isLast }: { upload: string; bytes: Uint8Array; isLast: boolean },
): Promise<FileRef | null> {
  const writer = uploads.get(upload) ?? (await host.createFile());
  uploads.set(upload, writer);
  try {
    await writer.write(bytes);
    if (!isLast) return null;
    const ref = await writer.end();
    uploads.delete(upload);
    return ref;
  } catch (error) {
    cancelUpload(upload);
    throw error;
  }
}

export function findFile(host: ServiceHost, address: FileAddress): Promise<StoredFile> {
  return 'file' in address ? host.call('files.read', address) : host.call('drafts.file', address);
}

/** A save that fails or is canceled leaves what was at `path` as it was. */
export async function saveFileAs(host: ServiceHost, file: FileRef, path: string): Promise<void> {
  const partial = join(dirname(path), `.${randomUUID()}.part`);
  try {
    await pipeline(await host.readFile(file), createWriteStream(partial, { flags: 'wx' }));
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

export async function startOfText(host: ServiceHost, address: FileAddress, bytes: number): Promise<string> {
  for await (const piece of await host.readFile(await findFile(host, address)))
    return new TextDecoder().decode(piece.subarray(0, bytes), { stream: true });
  return '';
}
