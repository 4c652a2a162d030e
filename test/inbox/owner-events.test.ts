import { expect, test } from 'vitest';
import { createOwnerEvents } from '../../src/inbox/core/owner-events.ts';

test.each([
  [1, 100],
  [100, 400],
  [5000, 1000],
])('after %i arrivals, the next notice waits %i ms and misses none', (arrivals, quietMs) => {
  let timer;
  const ownerEvents = createOwnerEvents({
    now: () => 0,
    after(delayMs, run) {
      timer = { delayMs, run };
      return () => {};
    },
  });
  const counts: number[] = [];
  ownerEvents.listen((event) => event.type === 'arrived' && counts.push(event.count));
  function arrive(count: number) {
    for (let index = 0; index < count; index++) ownerEvents.arrived(() => ({}) as never);
    timer.run();
    return timer.delayMs;
  }

  expect(arrive(arrivals)).toBeLessThanOrEqual(0);
  expect(arrive(2)).toBe(quietMs);
  expect(counts).toEqual([arrivals, 2]);
});
