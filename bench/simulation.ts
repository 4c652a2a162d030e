// The simulation of test/simulation at length. `--seeds=FROM-TO` picks the histories, and `--trace` prints their events.
import { runHistory } from '../test/simulation/history.ts';
import { count, isQuick, ms, printTable } from './support/figures.ts';
import { scratch } from './support/servers.ts';

const given = process.argv.find((word) => word.startsWith('--seeds=')) ?? `--seeds=1-${isQuick ? 100 : 2000}`;
const range = /^--seeds=(\d+)(?:-(\d+))?$/.exec(given);
const [from, to] = [Number(range?.[1]), Number(range?.[2] ?? range?.[1])];
if (!(from <= to)) {
  console.error(`${given} names no seeds. Give one or a range, as in --seeds=1-200.`);
  process.exit(1);
}

const folder = scratch();
const totals = { acknowledged: 0, refused: 0, unknown: 0, endings: 0 };
let failed = 0;
for (let seed = from; seed <= to; seed++) {
  const { violations, trace, counts } = await runHistory(folder, seed);
  for (const name in totals) totals[name] += counts[name];
  if (process.argv.includes('--trace')) console.log(trace.join('\n'));
  for (const violation of violations) console.error(`Seed ${seed}: ${violation}`);
  if (violations.length > 0) failed++;
}

const histories = to - from + 1;
const { user, system } = process.cpuUsage();
printTable(
  `Seeds ${from} to ${to}`,
  [
    'Histories',
    'Requests served',
    'Refused',
    'Outcome unknown',
    'Final states shown',
    'With a violation',
    'CPU each',
  ],
  [[...[histories, ...Object.values(totals), failed].map(count), ms((user + system) / 1000 / histories)]],
);
process.exitCode = failed > 0 ? 1 : 0;
