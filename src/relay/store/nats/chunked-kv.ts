// Named values of any size on one stream, changed by compare-and-set. A value is one message, its head, on
// `head.NAME`. A large one is first stored in parts, each on `part.NAME.UPLOAD_OFFSET`, and the head lists them.
import { randomUUID } from 'node:crypto';
import { KB } from '../../../shared/limits.ts';
import { pack, unpack } from '../../../tunnel/pack.ts';
import { jsonBytes, NO_BYTES } from '../../../shared/bytes.ts';
import { mapConcurrently } from '../store.ts';
import type { Message, Stream } from './stream.ts';
import type { Tickets } from './tickets.ts';

/** Small, since the two ends of a queue are read for each append. */
const INLINE_BYTES = 64 * KB;
const PART_BYTES = 256 * KB;
/** Few, so that one large value does not keep every other request waiting behind it. */
const PARTS_AT_ONCE = 4;

/** Where a value is in the stream. */
export interface ValueLocation {
  seq: number;
  /** The seqs of its parts, in order. */
  parts?: number[];
}

export interface Head extends ValueLocation {
  label: string;
  upload?: string;
  inline: Buffer;
}

function headOf(message: Message | null): Head | null {
  if (!message) return null;
  const [json = NO_BYTES, inline = NO_BYTES] = unpack(message.data);
  return { ...(JSON.parse(json.toString()) as Omit<Head, 'seq' | 'inline'>), seq: message.seq, inline };
}

export class ChunkedKv {
  readonly #stream: Stream;
  readonly #tickets: Tickets;

  constructor(stream: Stream, tickets: Tickets) {
    this.#stream = stream;
    this.#tickets = tickets;
  }

  async last(name: string): Promise<Head | null> {
    return headOf(await this.#stream.last(`head.${name}`));
  }

  async next(name: string, afterSeq: number): Promise<Head | null> {
    return headOf(await this.#stream.next(`head.${name}`, afterSeq));
  }

  async names(prefix: string): Promise<string[]> {
    return (await this.#stream.under(`head.${prefix}`)).map((rest) => prefix + rest);
  }

  /** Finds a head and reads its value. A value that is deleted halfway through is looked for again. */
  async read(find: () => Promise<Head | null>): Promise<(Head & { value: Buffer }) | null> {
    for (let head = await find(); head;) {
      const { seq, parts, inline } = head;
      if (!parts) return { ...head, value: inline };
      const found = await mapConcurrently(parts, (part) => this.#stream.at(part), PARTS_AT_ONCE);
      if (found.every((part) => part !== null))
        return { ...head, value: Buffer.concat(found.map(({ data }) => data)) };
      head = await find();
      if (head?.seq === seq) throw new Error('a part of a value is missing');
    }
    return null;
  }

  /** False unless the name's last value is at `lastSeq`, which is 0 for none. */
  async add(name: string, lastSeq: number, label: string, value: Buffer): Promise<boolean> {
    const stored = value.length > INLINE_BYTES ? await this.#upload(name, value) : null;
    const head = pack([jsonBytes({ label, ...stored }), stored ? NO_BYTES : value]);
    const isAdded = await this.#addHead(name, lastSeq, head);
    if (!isAdded) await this.dropParts(stored);
    return isAdded;
  }

  /** Deletes a value that may be the name's last. False if it was gone already. */
  async removeLatest(name: string, location: ValueLocation): Promise<boolean> {
    // Whether or not this wins the ticket, no write that expects this value is in flight afterwards.
    await this.#takeTicket(name, location.seq);
    return this.remove(location);
  }

  /** Deletes all of a name's values, oldest first. False unless the last of them is at `lastSeq`. */
  async removeAll(name: string, lastSeq: number): Promise<boolean> {
    const ticket = await this.#takeTicket(name, lastSeq);
    if (ticket === null || (await this.last(name))?.seq !== lastSeq) return false;
    for (let head; (head = await this.next(name, 0)) && head.seq <= lastSeq;) await this.remove(head);
    return true;
  }

  /** Deletes a value that has a later one. */
  async remove(location: ValueLocation): Promise<boolean> {
    const isRemoved = await this.#stream.remove(location.seq);
    await this.dropParts(location);
    return isRemoved;
  }

  /** What this fails to delete is left to `sweep`. */
  async dropParts(location: Pick<ValueLocation, 'parts'> | null): Promise<void> {
    await mapConcurrently(location?.parts ?? [], (seq) => this.#stream.remove(seq)).catch(() => {});
  }

  /** Deletes the parts, stored before this time, that no head lists: their writer died, or lost NATS. */
  async sweep(before: number): Promise<void> {
    const byName = Map.groupBy(await this.#stream.under('part.'), (rest) => rest.replace(/\.[^.]+$/, ''));
    for (const [name, subjects] of byName) {
      const uploads = new Set<string | undefined>();
      for (let head = await this.next(name, 0); head; head = await this.next(name, head.seq))
        uploads.add(head.upload);
      for (const subject of subjects.filter((each) => !uploads.has(/([^.]+)_\d+$/.exec(each)?.[1] ?? ''))) {
        const part = await this.#stream.last(`part.${subject}`);
        if (part && part.storedAt < before) await this.#stream.remove(part.seq);
      }
    }
  }

  /** Rejects unless the stream takes a write. */
  async probe(): Promise<void> {
    await this.#stream.remove(await this.#stream.add(`part.probe.${randomUUID()}`, NO_BYTES));
  }

  async #upload(name: string, value: Buffer): Promise<{ upload: string; parts: number[] }> {
    const upload = randomUUID();
    const offsets = Array.from({ length: Math.ceil(value.length / PART_BYTES) }, (_, at) => at * PART_BYTES);
    const addPart = (offset: number): Promise<number> =>
      this.#stream.add(`part.${name}.${upload}_${offset}`, value.subarray(offset, offset + PART_BYTES));
    return { upload, parts: await mapConcurrently(offsets, addPart, PARTS_AT_ONCE) };
  }

  async #addHead(name: string, lastSeq: number, head: Buffer): Promise<boolean> {
    const ticket = await this.#takeTicket(name, lastSeq);
    if (ticket === null) return false;
    const isAdded = await this.#stream.addAfter(`head.${name}`, lastSeq, head);
    // Other sequence numbers never recur, but 0 does whenever the name is emptied, so its ticket must be freed.
    if (lastSeq === 0) await this.#tickets.giveBack(ticket);
    return isAdded;
  }

  #takeTicket(name: string, seq: number): Promise<number | null> {
    return this.#tickets.take(`${name}.${seq}`, async () => ((await this.last(name))?.seq ?? 0) === seq);
  }
}
