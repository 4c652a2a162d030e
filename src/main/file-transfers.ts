// Moves files between the page, the disk and the service, as bytes and a piece at a time.
import { writeFile } from 'node:fs/promises';
import type { FileAddress } from '../contract/desktop.ts';
import type { StoredFile } from '../contract/tasks.ts';
import type { FileRef, FileWriter } from '../a2a/model/files.ts';
import { IntrayError } from '../shared/errors.ts';
import { writeAtomically } from '../shared/write-atomically.ts';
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

/** By the file's number. */
const saves = new Map<number, AbortController>();

export function cancelSave(file: number): void {
  saves.get(file)?.abort();
}

/** Returns false if the owner canceled it. */
export async function saveFileAs(
  host: ServiceHost,
  ref: FileRef,
  path: string,
  onProgress: (done: number | null) => void,
): Promise<boolean> {
  if (saves.has(ref.file)) throw new IntrayError('conflict', 'That file is still being saved.');
  const canceler = new AbortController();
  saves.set(ref.file, canceler);
  async function* pieces(): AsyncGenerator<Buffer> {
    let done = 0;
    for await (const piece of await host.readFile(ref)) {
      onProgress(done);
      yield piece;
      done += piece.length;
    }
  }
  try {
    await writeAtomically(path, (partialPath) =>
      writeFile(partialPath, pieces(), { flag: 'wx', signal: canceler.signal }),
    );
    return true;
  } catch (error) {
    if (canceler.signal.aborted) return false;
    throw error;
  } finally {
    saves.delete(ref.file);
    onProgress(null);
  }
}

export async function startOfText(host: ServiceHost, address: FileAddress, bytes: number): Promise<string> {
  for await (const piece of await host.readFile(await findFile(host, address)))
    return new TextDecoder().decode(piece.subarray(0, bytes), { stream: true });
  return '';
}
