import { expect, test } from 'vitest';
import { Pacer } from '../../src/tunnel/transport/pacer.ts';

/** Six endless senders share a simulated line for a minute. `changeAt30s` gives it another round trip midway. */
function simulate(bitsPerSecond: number, firstRoundTripMs: number, changeAt30s = firstRoundTripMs) {
  let [now, lineFreeAt, longestQueueMs] = [0, 0, 0];
  const pacer = new Pacer(() => now);
  const confirmations: { at: number; bytes: number }[] = [];
  const sent = [0, 0, 0, 0, 0, 0];
  for (const index of sent.keys())
    pacer.add({
      sendChunk(bytes) {
        lineFreeAt = Math.max(lineFreeAt, now) + (bytes * 8000) / bitsPerSecond;
        longestQueueMs = Math.max(longestQueueMs, lineFreeAt - now);
        confirmations.push({ at: lineFreeAt + (now < 30_000 ? firstRoundTripMs : changeAt30s), bytes });
        sent[index] += bytes;
        pacer.sent(bytes);
        return true;
      },
    });
  while (now < 60_000) {
    const { at, bytes } = confirmations.shift();
    now = at;
    pacer.confirmed(bytes);
  }
  const total = sent.reduce((sum, bytes) => sum + bytes);
  return {
    longestQueueMs,
    used: (total * 8) / 60 / bitsPerSecond,
    leastShare: (Math.min(...sent) * 6) / total,
  };
}

test.each([
  [128_000, 300, 700],
  [1_000_000, 300, 400],
  [50_000_000, 30, 100],
])(
  'at %i bit/s and %i ms the line is full and shared, and its queue stays under %i ms',
  (rate, trip, most) => {
    const { longestQueueMs, used, leastShare } = simulate(rate, trip);
    expect(longestQueueMs).toBeLessThan(most);
    expect(used).toBeGreaterThan(0.9);
    expect(leastShare).toBeGreaterThan(0.9);
  },
);

test('a round trip that grows for another reason does not starve the senders', () => {
  expect(simulate(1_000_000, 20, 300).used).toBeGreaterThan(0.8);
});
