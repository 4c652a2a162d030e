/** The least and the most that a delay is multiplied by, at random. */
type Jitter = readonly [number, number];

/** Varies a delay, so that things which failed together are not retried together. */
export function withJitter(delayMs: number, [least, most]: Jitter = [0.9, 1.1]): number {
  return Math.round(delayMs * (least + Math.random() * (most - least)));
}

/** The delay before the next attempt: `firstMs` when `retries` is 0, doubling up to `longestMs`, with jitter. */
export function backoff(
  retries: number,
  { firstMs, longestMs, jitter }: { firstMs: number; longestMs: number; jitter?: Jitter },
): number {
  return withJitter(Math.min(firstMs * 2 ** retries, longestMs), jitter);
}
