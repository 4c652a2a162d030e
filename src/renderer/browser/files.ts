// Moves files between a browser and the service.
import type { BridgeResult, FileAddress } from '../../contract/desktop.ts';
import type { FileRef } from '../../a2a/model/files.ts';
import { MINUTE } from '../../shared/clock.ts';
import { call } from '../core/api.ts';
import type { UploadOptions } from '../core/device.ts';
import { readPiece } from '../core/upload.ts';
import { type Calls, FIRST_TIMEOUT_MS, jsonOf, post, resultOf } from './calls.ts';
import { credentialHeaders } from './credential.ts';

function urlOf(address: FileAddress): string {
  return `/files/${'file' in address ? 'files.read' : 'drafts.file'}?${encodeURIComponent(JSON.stringify(address))}`;
}

function whenAborted(signal: AbortSignal | undefined): Promise<never> {
  return new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));
}

/** Only `XMLHttpRequest` reports an upload's progress in every browser. */
function uploadOnce(
  { connection }: Calls,
  file: File,
  { signal, onProgress }: UploadOptions,
): Promise<BridgeResult | null> {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    const stop = connection.state.subscribe(
      () => connection.state.get() === 'out-of-reach' && request.abort(),
    );
    signal?.addEventListener('abort', () => request.abort());
    request.upload.addEventListener('progress', ({ loaded }) => onProgress?.(loaded));
    request.addEventListener('loadend', () => {
      stop();
      resolve(resultOf(request.status, request.responseText));
    });
    request.open('POST', '/files');
    const headers = { 'content-type': 'application/octet-stream', ...credentialHeaders() };
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.send(file);
  });
}

/** Starts again for as long as the connection drops, since a photo from the camera exists nowhere else. */
export async function upload(calls: Calls, file: File, options: UploadOptions): Promise<FileRef> {
  const uploading = calls.persist(async () => {
    options.signal?.throwIfAborted();
    // An unreadable file fails just as a lost connection does, and would be tried for ever.
    await readPiece(file, 0, 1);
    return uploadOnce(calls, file, options);
  });
  return JSON.parse(jsonOf(await Promise.race([uploading, whenAborted(options.signal)]))) as FileRef;
}

async function download<Content>(
  calls: Calls,
  address: FileAddress,
  read: (response: Response) => Promise<Content>,
  signal?: AbortSignal,
): Promise<Content> {
  const outcome = await calls.persist(async () => {
    signal?.throwIfAborted();
    try {
      const response = await fetch(urlOf(address), { headers: credentialHeaders(), signal });
      return response.ok
        ? { content: await read(response) }
        : resultOf(response.status, await response.text());
    } catch {
      return null;
    }
  });
  return 'content' in outcome ? outcome.content : (jsonOf(outcome) as never);
}

/** A browser tells raster formats apart by their bytes. Under this type it never takes a file for SVG or a page. */
export function picture(calls: Calls, address: FileAddress, signal: AbortSignal): Promise<Blob> {
  return download(
    calls,
    address,
    async (response) => new Blob([await response.blob()], { type: 'image/png' }),
    signal,
  );
}

export function startOfFile(calls: Calls, address: FileAddress, bytes: number): Promise<string> {
  return download(calls, address, async ({ body }) => {
    const reader = body!.getReader();
    const decoder = new TextDecoder();
    let text = '';
    for (let left = bytes, read; left > 0 && !(read = await reader.read()).done; left -= read.value.length)
      text += decoder.decode(read.value.subarray(0, left), { stream: true });
    await reader.cancel();
    return text;
  });
}

function saveAs(href: string, name: string): void {
  Object.assign(document.createElement('a'), { href, download: name }).click();
}

/** The browser shows the download's progress, and where it went. */
export async function saveFile(address: { id: string; file: number }, calls: Calls): Promise<void> {
  const { name } = await call('files.read', address);
  const link = await calls.persist(() =>
    post('/downloads', JSON.stringify({ path: urlOf(address) }), FIRST_TIMEOUT_MS),
  );
  saveAs(JSON.parse(jsonOf(link)) as string, name);
}

export async function saveThread(id: string, name: string): Promise<void> {
  const pages = [await call('export.thread', { id })];
  for (let cursor; (cursor = pages.at(-1)!.next);) pages.push(await call('export.thread', { id, cursor }));
  const url = URL.createObjectURL(
    new Blob(
      pages.map(({ markdown }) => markdown),
      { type: 'application/octet-stream' },
    ),
  );
  saveAs(url, name);
  setTimeout(() => URL.revokeObjectURL(url), MINUTE);
}
