// A file that keeps some disk space, so that the owner can still delete mail and shut callers out when the disk is full.
import { randomBytes } from 'node:crypto';
import { statfsSync, statSync, truncateSync } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MB } from '../../shared/limits.ts';
import type { Lifecycle } from './lifecycle.ts';
import { diskFull } from './storage-faults.ts';

const RESERVE_BYTES = 8 * MB;
/** Space is given up a little at a time, since whatever filled the disk may take it too. */
const HEADROOM_BYTES = 3 * MB;

export interface Reserve {
  /** Call this before a write that must work on a full disk. True if the disk is that full. */
  makeRoom(): boolean;
  /** Throws while the reserve is in use, so that new mail cannot take the space. */
  requireWhole(): void;
}

export function createReserve(home: string, lifecycle: Lifecycle): Reserve {
  const path = join(home, 'reserve');
  let isInUse = false;

  const size = (): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const canRefill = (): boolean => freeBytes() >= RESERVE_BYTES - size() + HEADROOM_BYTES;

  function freeBytes(): number {
    const { bavail, bsize } = statfsSync(home);
    return bavail * bsize;
  }

  const refill = lifecycle.schedule('disk reserve', async (now) => {
    if (size() >= RESERVE_BYTES || !canRefill()) return null;
    // Zeros would take no space on a disk that compresses.
    await appendFile(path, randomBytes(Math.min(MB, RESERVE_BYTES - size())), { mode: 0o600 });
    return now;
  });

  return {
    makeRoom() {
      const lacking = HEADROOM_BYTES - freeBytes();
      if (lacking <= 0) return false;
      isInUse = true;
      if (size() > 0) truncateSync(path, Math.max(size() - lacking, 0));
      return true;
    },
    requireWhole() {
      if (!isInUse) return;
      if (!canRefill()) throw diskFull();
      isInUse = false;
      refill.runBy(0);
    },
  };
}
