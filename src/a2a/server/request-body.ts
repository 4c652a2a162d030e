// A request's body. A small one is held whole, and a large one is parsed or stored as it arrives.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { KB } from '../../shared/limits.ts';
import { checkJsonType, parseJson } from '../codecs/json.ts';
import { JsonStreamParser } from '../codecs/json-stream.ts';
import { HTTP_LIMITS } from '../http-limits.ts';
import type { Json } from '../model/a2a-types.ts';
import type { FileStore } from '../model/files.ts';
import type { HeaderMap } from './http-types.ts';
import { storeUpload, type UploadedFile } from './store-upload.ts';

export interface RequestBody {
  size: number;
  /** Empty if the body came as a stream, and is in `json` or `file`. */
  bytes: Buffer;
  json?: Json;
  file?: UploadedFile;
}

export const NO_BODY: RequestBody = { size: 0, bytes: Buffer.alloc(0) };
const SLICE_BYTES = 64 * KB;

export const wholeBody = (bytes: Buffer): RequestBody => ({ size: bytes.length, bytes });

export function jsonOf({ json, bytes }: RequestBody, headers: HeaderMap): Json {
  return json === undefined ? parseJson(bytes, headers) : json;
}

export interface BodyReading {
  headers: HeaderMap;
  isUpload: boolean;
  files: FileStore;
  /** Called once, before anything is stored. It may throw. */
  onLarge?(): void;
}

async function storeOrParse(
  slices: AsyncIterable<Buffer>,
  { headers, isUpload, files }: BodyReading,
): Promise<Pick<RequestBody, 'json' | 'file'>> {
  if (isUpload) return { file: await storeUpload(slices, headers, files) };
  checkJsonType(headers);
  const parser = new JsonStreamParser(files);
  for await (const slice of slices) await parser.write(slice);
  return { json: await parser.end() };
}

/** A body that is given whole is kept in `bytes` as well. */
export async function decodeBody(
  source: Buffer | AsyncIterable<Buffer>,
  reading: BodyReading,
): Promise<RequestBody> {
  const isWhole = Buffer.isBuffer(source);
  if (isWhole && source.length <= HTTP_LIMITS.smallBodyBytes) return wholeBody(source);
  const waiting: Buffer[] = [];
  let size = 0;

  /** Yields nothing of a body that turns out to be small. */
  async function* inSlices(): AsyncGenerator<Buffer, void> {
    for await (const chunk of isWhole ? [source] : source) {
      waiting.push(chunk);
      size += chunk.length;
      if (size <= HTTP_LIMITS.smallBodyBytes) continue;
      for (const bytes of waiting.splice(0))
        for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
          yield bytes.subarray(at, at + SLICE_BYTES);
          await yieldToEventLoop();
        }
    }
  }
  const slices = inSlices();
  const first = await slices.next();
  if (first.done) return wholeBody(Buffer.concat(waiting));
  try {
    reading.onLarge?.();
    const content = await storeOrParse(startingWith(first.value, slices), reading);
    return { size, bytes: isWhole ? source : NO_BODY.bytes, ...content };
  } finally {
    // After a refusal, this lets go of the rest of the body.
    void slices.return().catch(() => {});
  }
}

async function* startingWith(first: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield first;
  yield* rest;
}
