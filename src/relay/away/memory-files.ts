import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { KB } from '../../shared/limits.ts';
import type { FileStore } from '../../a2a/model/files.ts';
import { countGarbage, free } from '../../shared/garbage.ts';

/** A multiple of three: see `FileSource`. */
const PIECE_BYTES = 192 * KB;

/** Keeps one request's files until its ids have been derived. They must not touch the relay's disk. */
export function memoryFiles(): FileStore {
  const files: Buffer[][] = [];
  return {
    create() {
      const pieces: Buffer[] = [];
      const file = files.push(pieces) - 1;
      let size = 0;
      return {
        async write(bytes) {
          for (let at = 0; at < bytes.length;) {
            const filled = size % PIECE_BYTES;
            if (filled === 0) pieces.push(Buffer.allocUnsafeSlow(PIECE_BYTES));
            const taken = bytes.subarray(at, at + PIECE_BYTES - filled);
            pieces.at(-1)?.set(taken, filled);
            at += taken.length;
            size += taken.length;
          }
        },
        end: async () => ({ file, size }),
        discard: () => pieces.splice(0).forEach(free),
      };
    },
    async *read({ file, size }) {
      for (const [index, piece] of (files[file] ?? []).entries()) {
        if (index > 0) await yieldToEventLoop();
        countGarbage(piece.length);
        yield piece.subarray(0, size - index * PIECE_BYTES);
      }
    },
  };
}
