// The fault test of test/relay at length. `--seed=N` runs another sequence.
import { runStorm } from '../test/relay/storm/storm.ts';
import { count, isQuick, printTable } from './support/figures.ts';
import { scratch } from './support/servers.ts';

const seed = Number(process.argv.find((word) => word.startsWith('--seed='))?.slice('--seed='.length) ?? 1);
const { faults, inflicted, messages, cancels, retries, replies } = await runStorm({
  folder: scratch(),
  seed,
  count: isQuick ? 100 : 1000,
});

printTable(
  `Faults inflicted, seed ${seed}`,
  ['Fault', 'Times'],
  Object.entries(inflicted).toSorted(([a], [b]) => a.localeCompare(b)),
);
printTable(
  'What came through',
  [
    'Messages acknowledged',
    'Cancels',
    'Retries',
    'Replies confirmed',
    'Lost, doubled, out of order or stale',
  ],
  [[messages, cancels, retries, replies, faults.length].map(count)],
);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
