import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { MB } from './limits.ts';

const BYTES_PER_COLLECTION = MB;

let collect: ((options: { type: 'minor' }) => void) | undefined;
let uncollected = 0;

/**
 * Call this for each piece of a large transfer. V8 lets some 60 MB of spent pieces pile up before it frees any,
 * and a collection of young objects alone takes about a millisecond.
 */
export function countGarbage(bytes: number): void {
  if ((uncollected += bytes) < BYTES_PER_COLLECTION) return;
  uncollected = 0;
  if (!collect) setFlagsFromString('--expose-gc');
  collect ??= runInNewContext('gc') as NonNullable<typeof collect>;
  collect({ type: 'minor' });
}

/**
 * Frees bytes that have lived long, which V8 would keep until its next full collection. Nothing may use them afterwards.
 * Bytes that share their memory with others are left to the collector.
 */
export function free({ buffer, byteLength }: Uint8Array): void {
  if (byteLength > 0 && buffer instanceof ArrayBuffer && buffer.byteLength === byteLength) buffer.transfer(0);
}
