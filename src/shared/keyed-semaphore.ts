/** A thing of which only `limit` may be under way at once. */
export type Limit = readonly [name: string, limit: number];

/** Runs `work` once it has a place in every share. Name shares from the narrowest to the widest, always in one order. */
export type WithPermits = <Result>(shares: readonly Limit[], work: () => Promise<Result>) => Promise<Result>;

export function createKeyedSemaphore(): WithPermits {
  const inUse = new Map<string, { taken: number; waiting: Set<() => void> }>();

  function take([name, limit]: Limit): Promise<void> | undefined {
    const share = inUse.get(name) ?? { taken: 0, waiting: new Set() };
    inUse.set(name, share);
    if (share.taken >= limit) return new Promise((resolve) => share.waiting.add(resolve));
    share.taken += 1;
    return undefined;
  }

  function giveBack([name]: Limit): void {
    const share = inUse.get(name);
    if (!share) return;
    const [next] = share.waiting;
    if (next) {
      share.waiting.delete(next);
      next();
    } else if (--share.taken === 0) inUse.delete(name);
  }

  return async (shares, work) => {
    for (const share of shares) {
      const wait = take(share);
      if (wait) await wait;
    }
    try {
      return await work();
    } finally {
      shares.forEach(giveBack);
    }
  };
}
