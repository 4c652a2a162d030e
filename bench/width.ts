// One call at a time through each interface, as the inbox grows. No row should grow with it.
// `--rows=PATTERN` times only the rows whose names match.
import { rmSync } from 'node:fs';
import { count, isQuick, median, ms, printTable, timed } from './support/figures.ts';
import { startIntray } from './support/servers.ts';
import { SIZES } from './support/used-inbox.ts';
import { callerRows, pathRows } from './width/callers.ts';
import { browserRows, commandRows, connectHost, hostRows } from './width/clients.ts';
import { ownerRows } from './width/owner.ts';
import { type Rows, startSetting } from './width/setting.ts';

const RUNS = isQuick ? 12 : 40;
const wanted = new RegExp(
  process.argv.find((word) => word.startsWith('--rows='))?.slice('--rows='.length) ?? '',
);

type Server = Pick<Awaited<ReturnType<typeof startIntray>>, 'probe'>;
type Figures = Record<string, { time: number; stall?: number }>;

async function timeRows(rows: Rows, server: Server): Promise<Figures> {
  const figures: Figures = {};
  for (const [name, row] of Object.entries(rows).filter(([name]) => wanted.test(name))) {
    const { prepare, work, runs = RUNS } = typeof row === 'function' ? { work: row } : row;
    const times: number[] = [];
    await server.probe('watch');
    // The first fifth warms up.
    while (times.length < Math.floor(runs * 1.25)) {
      const prepared = await prepare?.();
      times.push(
        await timed(() => work(prepared)).catch((cause) => Promise.reject(new Error(name, { cause }))),
      );
    }
    figures[name] = { time: median(times.slice(-runs)), stall: (await server.probe()).longestStallMs };
  }
  return figures;
}

async function measure(size: number): Promise<Figures> {
  const setting = await startSetting(size);
  const { home, call, laptop, relayed } = setting;
  await call('agents.create', { slug: 'other' });
  const host = await connectHost(setting);
  const figures = await timeRows(
    {
      ...callerRows(setting),
      ...ownerRows(setting),
      ...(await browserRows(setting)),
      ...hostRows(setting, host),
      ...commandRows(setting),
    },
    laptop,
  );
  await host.close();

  const id = await setting.newTask();
  await relayed.published();
  await laptop.stop();
  Object.assign(
    figures,
    await timeRows(
      pathRows('Away', relayed, setting, () => id),
      relayed.relay,
    ),
  );

  let again: Awaited<ReturnType<typeof startIntray>>;
  figures['`intray serve`, until it answers'] = {
    time: await timed(async () => (again = await startIntray(home))),
  };
  const { through } = await call('agents.previewDeletion', { agent: 'main' });
  const deletion: Rows = {
    'Delete an agent and its mail': {
      work: () => call('agents.delete', { agent: 'main', eraseThrough: through }),
      runs: 1,
    },
    'A list while that mail is ended and erased': () => call('tasks.list', { agent: 'other' }),
  };
  Object.assign(figures, await timeRows(deletion, again!));
  await again!.stop();
  await relayed.relay.stop();
  rmSync(home, { recursive: true });
  return figures;
}

const columns: Figures[] = [];
for (const size of SIZES) columns.push(await measure(size));
printTable(
  'Median time of one call, by tasks in the inbox',
  ['', ...SIZES.map(count), 'Longest stall in the last'],
  Object.entries(columns.at(-1)!).map(([name, { stall }]) => [
    name,
    ...columns.map((figures) => ms(figures[name].time)),
    stall === undefined ? '' : ms(stall),
  ]),
);
// The friends' services are still running.
process.exit();
