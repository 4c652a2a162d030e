// From starting the process to a visible window with its first row drawn, beside an empty Electron window.
// Then the memory that it keeps in the tray, and the time for its window to come back.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { electronPath, openDesk, ROOT, TEST_FLAGS } from '../test/support/electron.ts';
import { baselineApp, baselineCli } from './support/baseline.ts';
import { fillInbox } from './support/fill.ts';
import { count, isQuick, median, megabytes, ms, printTable, timed, times } from './support/figures.ts';
import { scratch, sendText, startIntray } from './support/servers.ts';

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

const earlier = await startIntray(scratch(), baselineCli());
for (let sent = 0; sent < 100; sent++) await sendText(earlier, `Task ${sent}`);
await earlier.stop();
subjects.push({ name: '0.1.0, 100 tasks', app: baselineApp(), home: earlier.home, drawn: '[role=option]' });

const desk = await openDesk();
process.on('exit', desk.close);

type Subject = (typeof subjects)[number];

const launch = ({ app, home, drawn }: Subject, env = {}) =>
  spawn(electronPath(), ['-r', fixture('say-when-drawn.cjs'), ...FLAGS, app], {
    env: { ...desk.env, INTRAY_HOME: home, DRAWN: drawn, ...env },
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 60_000,
  });

async function launchMs(subject: Subject): Promise<number> {
  const child = launch(subject);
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

// Each starts once the one before has drawn, so that they rest together and come back in turn.
const reports: Promise<{ bytes: number; backMs: number }>[] = [];
for (const subject of subjects) {
  const { stdout } = launch(subject, { REST: subject === subjects[0] ? 'open' : 'closed' });
  const lines = createInterface(stdout)[Symbol.asyncIterator]();
  await lines.next();
  reports.push(lines.next().then(({ value }) => JSON.parse(value)));
}
const rests = await Promise.all(reports);
printTable(
  'In the tray, half a minute after the window closes',
  ['', 'Private memory', 'Against empty', 'Window back in', 'Against a launch'],
  rests.map(({ bytes, backMs }, index) => [
    subjects[index].name,
    megabytes(bytes),
    times(bytes / rests[0].bytes),
    ...(index === 0 ? ['', ''] : [ms(backMs), times(backMs / medians[index])]),
  ]),
);
process.exit();
