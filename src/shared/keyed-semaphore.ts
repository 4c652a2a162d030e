/**
 * At most `permits` pieces of work may run at once under this key. `resize` gives a new number of permits each time
 * that this work ends. The number is forgotten once nothing runs under the key.
 */
export type Limit = readonly [key: string, permits: number, resize?: (permits: number) => number];

/** Runs `work` once it has a permit for every limit. To avoid deadlock, always list the limits in the same order. */
export type WithPermits = <Result>(limits: readonly Limit[], work: () => Promise<Result>) => Promise<Result>;

export function createKeyedSemaphore(): WithPermits {
  const semaphores = new Map<string, { permits: number; taken: number; waiting: (() => void)[] }>();

  function acquire([key, permits]: Limit): Promise<void> | undefined {
    const semaphore = semaphores.get(key) ?? { permits, taken: 0, waiting: [] };
    semaphores.set(key, semaphore);
    if (semaphore.taken >= semaphore.permits)
      return new Promise((resolve) => semaphore.waiting.push(resolve));
    semaphore.taken += 1;
    return undefined;
  }

  function release([key, , resize]: Limit): void {
    const semaphore = semaphores.get(key);
    if (!semaphore) return;
    semaphore.taken -= 1;
    if (resize) semaphore.permits = resize(semaphore.permits);
    while (semaphore.taken < semaphore.permits && semaphore.waiting.length > 0) {
      semaphore.taken += 1;
      semaphore.waiting.shift()?.();
    }
    if (semaphore.taken === 0) semaphores.delete(key);
  }

  return async (limits, work) => {
    for (const limit of limits) {
      const wait = acquire(limit);
      if (wait) await wait;
    }
    try {
      return await work();
    } finally {
      limits.forEach(release);
    }
  };
}
