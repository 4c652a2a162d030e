import { expect, test } from 'vitest';
import { scratchFolder } from '../support/service.ts';
import { runStorm } from './storm/storm.ts';

test('through kills, freezes and cuts, each acknowledged message arrives once and in order, and no reply is stale', async () => {
  const { faults, messages, retries } = await runStorm({ folder: scratchFolder(), seed: 5, count: 60 });
  expect(faults).toEqual([]);
  expect(Math.min(messages, retries)).toBeGreaterThan(0);
}, 180_000);
