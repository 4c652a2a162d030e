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
