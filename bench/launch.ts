// From starting the process to a visible window with its first row drawn, beside an empty Electron window.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { electronPath, openDesk, ROOT, TEST_FLAGS } from '../test/support/electron.ts';
import { fillInbox } from './support/fill.ts';
import { count, isQuick, median, ms, printTable, timed, times } from './support/figures.ts';
import { scratch } from './support/servers.ts';

const WARM_UPS = 3;
const RUNS = isQuick ? 3 : 15;
// On Linux both draw on Xvfb, which has no GPU.
const FLAGS = [...TEST_FLAGS, ...(process.platform === 'linux' ? ['--disable-gpu'] : [])];
const fixture = (name: string): string => join(import.meta.dirname, 'fixtures', name);

const subjects = [
  { name: 'An empty Electron window', app: fixture('empty-window.mjs'), home: scratch(), drawn: 'p' },
];
for (const tasks of isQuick ? [100] : [100, 100_000]) {
  const { home } = await fillInbox(tasks);
  subjects.push({ name: `Intray, ${count(tasks)} tasks`, app: ROOT, home, drawn: '[role=option]' });
}

const desk = await openDesk();
process.on('exit', desk.close);

async function launchMs({ app, home, drawn }: (typeof subjects)[number]): Promise<number> {
  const child = spawn(electronPath(), ['-r', fixture('say-when-drawn.cjs'), ...FLAGS, app], {
    env: { ...desk.env, INTRAY_HOME: home, DRAWN: drawn },
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 60_000,
  });
  const exited = once(child, 'exit');
  const taken = await timed(() => once(child.stdout, 'data', { signal: AbortSignal.timeout(60_000) }));
  await exited;
  return taken;
}

const samples = subjects.map((): number[] => []);
for (let run = 0; run < WARM_UPS + RUNS; run++)
  for (const [index, subject] of subjects.entries()) samples[index].push(await launchMs(subject));

const medians = samples.map((all) => median(all.slice(WARM_UPS)));
printTable(
  `Launch to a usable list (median of ${RUNS}, interleaved)`,
  ['', 'Time', 'Against empty'],
  subjects.map(({ name }, index) => [name, ms(medians[index]), times(medians[index] / medians[0])]),
);
process.exit();
