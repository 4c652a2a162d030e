// A pack is a list of byte strings, each after its 4-byte length. It is both sent and stored.
import { ProtocolError } from './transport/frames.ts';

export const PACK_LENGTH_BYTES = 4;

/** The pieces of a pack of one item, for a writer that need not join them. */
export function packOne(item: Buffer): Buffer[] {
  const length = Buffer.allocUnsafe(PACK_LENGTH_BYTES);
  length.writeUInt32BE(item.length);
  return [length, item];
}

/** Two packs joined end to end are also a pack. */
export function pack(items: Buffer[]): Buffer {
  return Buffer.concat(items.flatMap(packOne));
}

export function unpack(packed: Buffer): Buffer[] {
  const items: Buffer[] = [];
  for (let at = 0; at < packed.length;) {
    const start = at + PACK_LENGTH_BYTES;
    const end = start > packed.length ? Infinity : start + packed.readUInt32BE(at);
    if (end > packed.length) throw new ProtocolError('a pack is cut short');
    items.push(packed.subarray(start, end));
    at = end;
  }
  return items;
}
