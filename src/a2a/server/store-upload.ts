// Stores an uploaded file as it arrives, from bare bytes or from a multipart form.
import { pipeline } from 'node:stream/promises';
import { IntrayError } from '../../shared/errors.ts';
import { type Bytes, type FileRef, type FileStore, writeFile } from '../model/files.ts';
import type { HeaderMap } from './http-types.ts';

export interface UploadedFile extends FileRef {
  /** What a form says of its file. It has not been validated. */
  described?: { filename: string; mediaType: string };
}

const badForm = (): IntrayError =>
  new IntrayError(
    'invalid_params',
    'Send a multipart form with exactly one file, as curl -F file=@report.pdf does.',
    { field: 'file' },
  );

async function storeForm(body: Bytes, headers: HeaderMap, files: FileStore): Promise<UploadedFile> {
  const { Busboy } = await import('@fastify/busboy');
  let stored: Promise<UploadedFile> | undefined;
  try {
    const form = new Busboy({
      headers: { 'content-type': headers['content-type'] ?? '' },
      isPartAFile: (_field, _type, filename) => filename !== undefined,
      limits: { files: 1, fields: 0 },
    });
    form.on('filesLimit', () => form.destroy(badForm()));
    form.on('file', (_field, bytes, given, _encoding, mediaType) => {
      // Browsers and curl write a quotation mark in a name as %22.
      const described = { filename: given.replaceAll('%22', '"'), mediaType };
      stored = writeFile(files.create(), bytes).then((file) => ({ ...file, described }));
      stored.catch((error: Error) => form.destroy(error));
      form.once('error', (error) => bytes.destroy(error as Error));
    });
    await pipeline(body, form);
  } catch (error) {
    await stored?.catch(() => {});
    // The parser's errors have no code, unlike those of the connection, the limits and the store.
    throw error instanceof Error && 'code' in error ? error : badForm();
  }
  if (!stored) throw badForm();
  return stored;
}

export function storeUpload(body: Bytes, headers: HeaderMap, files: FileStore): Promise<UploadedFile> {
  const isForm = /^multipart\/form-data/i.test(headers['content-type'] ?? '');
  return isForm ? storeForm(body, headers, files) : writeFile(files.create(), body);
}
