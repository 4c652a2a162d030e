// Durable SendMessage, beside the official SDK's server. Each round runs every server in turn.
import { BATCH_ENTRIES } from '../src/inbox/search/indexer.ts';
import { launchApp } from '../test/support/electron.ts';
import { count, isQuick, median, ms, perSecond, printTable, timed, times } from './support/figures.ts';
import { indexCaughtUp } from './support/fill.ts';
import { applyLoad, type Load } from './support/load.ts';
import { startRelayed } from './support/relayed.ts';
import { startWithRules } from './support/rules.ts';
import { keyFor, startIntray, startSdkServer } from './support/servers.ts';

const [rounds, seconds, sustainedSeconds] = isQuick ? [1, 3, 5] : [5, 4, 60];

async function startApp() {
  const app = await launchApp();
  await app.call('settings.set', { handle: 'ana' });
  return { ...(await keyFor(app.call, 'bo')), home: app.home, stop: app.close };
}

/**
 * The clock runs on while the search index has work, and until a relay has the tasks' replicas. The index idles on less
 * than a batch, which a search reads itself.
 */
async function measure(
  server,
  connections: number,
  duration = seconds,
): Promise<Load & { indexLagMs: number }> {
  const load = await applyLoad(server, { connections, seconds: duration });
  const indexLagMs = await timed(() => server.home && indexCaughtUp(server.home, BATCH_ENTRIES));
  const publishingMs = await timed(() => server.published?.());
  // So that no server's leftovers run in the next one's time.
  if (server.home) await indexCaughtUp(server.home);
  return {
    ...load,
    indexLagMs,
    perSecond: load.requests / (load.seconds + (indexLagMs + publishingMs) / 1000),
  };
}

const servers = {
  'SDK server': await startSdkServer(),
  '`intray serve`': await startIntray(),
  '100 rules that act on 1 task in 200': await startWithRules({ isRare: true }),
  '100 rules that act on 1 task in 10': await startWithRules(),
  'The app, window open': await startApp(),
  'Through the relay': await startRelayed(),
};
const runs = Object.entries(servers).map(([name, server]) => ({
  name,
  server,
  busy: [] as Load[],
  lone: [] as Load[],
}));

for (const { server } of runs) await measure(server, 64, 2);
for (let round = 0; round < rounds; round++) {
  for (const run of runs) run.busy.push(await measure(run.server, 64));
  for (const run of runs) run.lone.push(await measure(run.server, 1, 2));
}
for (const { server } of runs) await server.stop();

const middle = (loads: Load[], figure: keyof Load): number => median(loads.map((load) => load[figure]));
printTable(
  `SendMessage, 300 bytes: medians of ${rounds} rounds`,
  ['', '64 connections', 'Its p99', '1 connection'],
  runs.map((run) => [
    run.name,
    ...(
      [
        ['busy', 'perSecond', perSecond],
        ['busy', 'p99Ms', ms],
        ['lone', 'perSecond', perSecond],
      ] as const
    ).map(([loads, figure, format]) => {
      const value = middle(run[loads], figure);
      return run === runs[0]
        ? format(value)
        : `${format(value)}, ${times(value / middle(runs[0][loads], figure))}`;
    }),
  ]),
);

for (const { name, busy } of runs.slice(2, 4)) {
  const share = middle(busy, 'perSecond') / middle(runs[1].busy, 'perSecond');
  console.log(`\nWith ${name}, \`intray serve\` keeps ${Math.round(100 * share)}% of its rate.`);
}

const sustained = await startIntray();
await measure(sustained, 64, 2);
await sustained.probe('watch');
const load = await measure(sustained, 64, sustainedSeconds);
printTable(
  `\`intray serve\` for ${sustainedSeconds} s at 64 connections`,
  ['Tasks', 'Rate', 'p99', 'Search index behind at the end', 'Longest stall'],
  [
    [
      count(load.requests),
      perSecond(load.perSecond),
      ms(load.p99Ms),
      ms(load.indexLagMs),
      ms((await sustained.probe()).longestStallMs),
    ],
  ],
);
await sustained.stop();
