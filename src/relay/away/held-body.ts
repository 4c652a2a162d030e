// The body of a request on the away path. A large one is sealed and stored as it arrives, in a queue of its own chunks.
import { randomBytes } from 'node:crypto';
import type { IncomingRequest } from '../../a2a/server/http-types.ts';
import { countGarbage } from '../../shared/garbage.ts';
import { KB } from '../../shared/limits.ts';
import type { HeldRequest } from '../../tunnel/held-request.ts';
import { newChunkKey, sealChunk } from '../../tunnel/sealing.ts';
import { NO_BYTES } from '../../shared/bytes.ts';
import { bodiesPrefix } from '../store/store-keys.ts';
import { type RelayStore, storeUnavailable } from '../store/store.ts';

const CHUNK_BYTES = 512 * KB;
/** The label of an entry that counts as no mail. The request's own entry counts its chunks. */
const CHUNK_LABEL = '0';

export interface StoredChunks {
  bodyId: string;
  bytes: number;
}

export const bodyQueue = (ownerId: string, bodyId: string): string => bodiesPrefix(ownerId) + bodyId;

/** One at a time, since erasing a whole body at once would stall the relay. */
export async function deleteChunks(store: RelayStore, queue: string): Promise<void> {
  for (let entry; (entry = await store.next(queue, 0));) {
    await store.deleteThrough(queue, [entry]);
    countGarbage(entry.value.length);
  }
}

export class HeldBody {
  readonly #store: RelayStore;
  readonly #ownerId: string;
  /** Has what came since the last chunk was stored, up to `#filled`. Made on first use, since most bodies are small. */
  #chunk: Buffer | undefined;
  #filled = 0;
  #stored: (StoredChunks & { key: Buffer; count: number; lastSeq: number }) | undefined;

  constructor(store: RelayStore, ownerId: string) {
    this.#store = store;
    this.#ownerId = ownerId;
  }

  /** The same request, whose body is taken in as the request handler streams it. */
  tee(request: IncomingRequest): IncomingRequest {
    const { streamBody } = request;
    return streamBody ? { ...request, streamBody: (limit) => this.#addEach(streamBody(limit)) } : request;
  }

  /** `whole` is the body, unless that was streamed. Gives what the held request needs to find the body again. */
  async finish(whole: Buffer): Promise<Pick<HeldRequest, 'body' | 'chunkKey'> & { chunks?: StoredChunks }> {
    const wasStreamed = this.#chunk !== undefined;
    if (!wasStreamed && whole.length <= CHUNK_BYTES) return { body: whole };
    if (!wasStreamed) await this.#add(whole);
    if (!this.#stored) return { body: this.#unstored };
    await this.#storeChunk(true);
    return { body: NO_BYTES, chunkKey: this.#stored.key.toString('base64url'), chunks: this.#stored };
  }

  /** Call this once a held request refers to the chunks, or may. */
  keep(): void {
    this.#stored = undefined;
  }

  /** Deletes the chunks of a request that was not held. What this misses, a later drain sweeps up. */
  async release(): Promise<void> {
    this.#chunk = undefined;
    if (this.#stored)
      await deleteChunks(this.#store, bodyQueue(this.#ownerId, this.#stored.bodyId)).catch(() => {});
  }

  get #unstored(): Buffer {
    return this.#chunk?.subarray(0, this.#filled) ?? NO_BYTES;
  }

  async *#addEach(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const bytes of body) {
      await this.#add(bytes);
      yield bytes;
    }
  }

  /** A full chunk is stored only when more comes, since the last one is sealed differently. */
  async #add(bytes: Buffer): Promise<void> {
    for (let at = 0; at < bytes.length;) {
      if (this.#filled === CHUNK_BYTES) await this.#storeChunk(false);
      const copied = bytes.copy((this.#chunk ??= Buffer.allocUnsafe(CHUNK_BYTES)), this.#filled, at);
      this.#filled += copied;
      at += copied;
    }
  }

  async #storeChunk(isLast: boolean): Promise<void> {
    const stored = (this.#stored ??= {
      bodyId: randomBytes(16).toString('hex'),
      bytes: 0,
      key: newChunkKey(),
      count: 0,
      lastSeq: 0,
    });
    const queue = bodyQueue(this.#ownerId, stored.bodyId);
    const sealed = sealChunk(stored.key, { number: stored.count++, isLast }, this.#unstored);
    this.#filled = 0;
    stored.bytes += sealed.length;
    if (!(await this.#store.append(queue, stored.lastSeq, CHUNK_LABEL, sealed))) throw storeUnavailable();
    stored.lastSeq = (await this.#store.firstAndLast(queue))?.last.seq ?? -1;
  }
}
