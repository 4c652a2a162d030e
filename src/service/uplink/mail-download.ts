// Fetches a batch of held mail from the relay, and unseals it. A large batch goes to a file, still sealed, so that it
// takes little memory and a broken connection resumes where it stopped.
import { type FileHandle, mkdir, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { IntrayError } from '../../shared/errors.ts';
import { countGarbage } from '../../shared/garbage.ts';
import { type HeldRequest, heldRequestUnsealer } from '../../tunnel/held-request.ts';
import type { KeyPair } from '../../tunnel/keys.ts';
import { MAIL_BYTES, type MailCall } from '../../tunnel/protocol.ts';
import { unsealChunk } from '../../tunnel/sealing.ts';
import type { IncomingCall } from '../../tunnel/transport/calls.ts';
import { PACK_LENGTH_BYTES, unpack } from '../../tunnel/pack.ts';
import { NO_BYTES } from '../../shared/bytes.ts';

const FOLDER = 'downloads';

export type OpenedRequest = Omit<HeldRequest, 'body'> & { body: Buffer | AsyncIterable<Buffer> };
/** Null stands for a request that was damaged at the relay. */
export type OpenedBatch = (OpenedRequest | null)[];

export interface MailDownloads {
  /** The requests' bodies can be read until `replay` settles. */
  fetch<Result>(
    offer: MailCall,
    call: IncomingCall,
    replay: (batch: OpenedBatch) => Promise<Result>,
  ): Promise<Result>;
  /** Deletes the unfinished downloads. Call it when the relay has no more mail. */
  clear(): Promise<void>;
}

/** The items of the pack in a file. Each is valid only until the next is asked for. */
async function* itemsIn(file: FileHandle): AsyncGenerator<{ item: Buffer; isLast: boolean }> {
  const { size } = await file.stat();
  const length = Buffer.alloc(PACK_LENGTH_BYTES);
  let buffer = NO_BYTES;
  for (let at = 0; at < size;) {
    await file.read(length, 0, length.length, at);
    const start = at + length.length;
    at = Math.min(start + length.readUInt32BE(), size);
    if (buffer.length < at - start) buffer = Buffer.allocUnsafe(at - start);
    const { bytesRead } = await file.read(buffer, 0, Math.max(at - start, 0), start);
    yield { item: buffer.subarray(0, bytesRead), isLast: at === size };
  }
}

export function createMailDownloads(home: string, pair: KeyPair): MailDownloads {
  const folder = join(home, FOLDER);
  const unsealOrThrow = heldRequestUnsealer(pair);

  function orNull<Value>(unseal: () => Value): Value | null {
    try {
      return unseal();
    } catch {
      return null;
    }
  }
  const unseal = (sealed: Buffer): HeldRequest | null => orNull(() => unsealOrThrow(sealed));

  async function openWhole(file: FileHandle): Promise<OpenedBatch> {
    const batch: OpenedBatch = [];
    for await (const { item } of itemsIn(file)) batch.push(unseal(item));
    return batch;
  }

  /** Reads every chunk once before the replay does, so that damage is told apart from a failure that may pass. */
  async function openChunked(file: FileHandle): Promise<OpenedRequest | null> {
    const first = await itemsIn(file).next();
    const held = first.done || first.value.isLast ? null : unseal(first.value.item);
    if (!held?.chunkKey) return null;
    const key = Buffer.from(held.chunkKey, 'base64url');
    async function* chunks(): AsyncGenerator<Buffer | null> {
      let number = -1;
      for await (const { item, isLast } of itemsIn(file)) {
        const place = { number: number++, isLast };
        if (place.number >= 0) yield orNull(() => unsealChunk(key, place, item));
      }
    }
    async function* body(): AsyncGenerator<Buffer> {
      for await (const chunk of chunks()) {
        if (!chunk) throw new IntrayError('unavailable', 'A download changed while it was being read.');
        yield chunk;
      }
    }
    for await (const chunk of chunks()) {
      if (!chunk) return null;
      countGarbage(chunk.length);
    }
    return { ...held, body: body() };
  }

  const download: MailDownloads['fetch'] = async (offer, call, replay) => {
    const path = join(folder, offer.batch);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const file = await open(path, 'a+', 0o600);
    let isWhole = false;
    try {
      const { size: from } = await file.stat();
      for await (const bytes of call.streamBody(MAIL_BYTES, from)) await file.appendFile(bytes);
      isWhole = true;
      const batch = offer.isChunked ? [await openChunked(file)] : await openWhole(file);
      // The file is not flushed, so a power cut may have spoiled its first part. Only a fresh copy proves damage.
      if (from > 0 && batch.includes(null))
        throw new IntrayError('unavailable', 'A resumed download was damaged, and will begin again.');
      return await replay(batch);
    } finally {
      await file.close();
      if (isWhole) await rm(path, { force: true });
    }
  };

  return {
    fetch: (offer, call, replay) =>
      call.body ? replay(unpack(call.body).map(unseal)) : download(offer, call, replay),
    clear: () => rm(folder, { recursive: true, force: true }),
  };
}
