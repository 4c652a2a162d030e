// How fast the relay takes mail while the laptop is away, beside the official SDK's server. They run in turn.
import { isQuick, median, perSecond, printTable, times } from './support/figures.ts';
import { applyLoad } from './support/load.ts';
import { startRelayed } from './support/relayed.ts';
import { startSdkServer } from './support/servers.ts';

const [rounds, seconds] = isQuick ? [2, 3] : [5, 4];

const relayed = await startRelayed();
await relayed.laptop.stop();
const runs = [
  { name: 'SDK server', server: await startSdkServer() },
  { name: 'The relay', server: { ...relayed, ...relayed.relay } },
].map((run) => ({ ...run, rates: [] as number[], cpuMs: [] as number[] }));

for (const { server } of runs) await applyLoad(server, { seconds });
for (let round = 0; round < rounds; round++)
  for (const { server, rates, cpuMs } of runs) {
    const before = await server.probe();
    const load = await applyLoad(server, { seconds });
    rates.push(load.perSecond);
    cpuMs.push(((await server.probe()).cpuMs - before.cpuMs) / load.requests);
  }
for (const { server } of runs) await server.stop();

printTable(
  `SendMessage while the laptop is away, 64 connections: medians of ${rounds} rounds`,
  ['', 'Rate', 'Ratio', 'CPU time for each'],
  runs.map(({ name, rates, cpuMs }) => [
    name,
    perSecond(median(rates)),
    times(median(rates) / median(runs[0].rates)),
    `${Math.round(median(cpuMs) * 1000)} µs`,
  ]),
);
