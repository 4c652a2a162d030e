// Backing up, exporting and restoring a large inbox, while it goes on taking mail.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { CallApi } from '../src/contract/api.ts';
import { MB } from '../src/shared/limits.ts';
import { count, isQuick, megabytes, ms, printTable, timed } from './support/figures.ts';
import { fillInbox } from './support/fill.ts';
import { CLI, scratch, sendText, startIntray } from './support/servers.ts';
import { SIZES, usedInbox } from './support/used-inbox.ts';

const FILE_BYTES = 4 * MB;
const passphrase = 'a benchmark';
const seconds = (time: number) => `${(time / 1000).toFixed(1)} s`;

const JOBS: Record<string, (call: CallApi, path: string) => Promise<unknown>> = {
  'None, to compare': () => sleep(3000),
  Backup: (call, path) => call('backup.write', { path, passphrase }),
  Export: (call, path) => call('export.all', { path }),
};

const inboxBytes = (home: string): number => statSync(join(home, 'inbox.db')).size;

/** A tenth is ordinary mail, and the rest files that do not compress. */
async function withFiles(sizeMb: number): Promise<{ home: string }> {
  const { home } = await fillInbox(sizeMb * 60);
  const filling = await startIntray(home);
  while (inboxBytes(home) < sizeMb * MB)
    await sendText(filling, '', { parts: [{ raw: randomBytes(FILE_BYTES).toString('base64') }] });
  await filling.stop();
  return { home };
}

const INBOXES = [
  ...SIZES.map((tasks) => [`${count(tasks)} tasks`, () => usedInbox(tasks)] as const),
  ['Mostly files', () => withFiles(isQuick ? 100 : 1024)] as const,
];

const rows: string[][] = [];
for (const [name, make] of INBOXES) {
  const { home } = await make();
  const size = `${name}, ${megabytes(inboxBytes(home))}`;
  const folder = scratch();

  for (const [job, work] of Object.entries(JOBS)) {
    const intray = await startIntray(home);
    const path = join(folder, job);
    await sendText(intray, 'Warming up');
    await intray.probe('watch');
    let isWorking = true;
    let slowestSend = 0;
    const sending = (async () => {
      for (; isWorking; await sleep(10))
        slowestSend = Math.max(slowestSend, await timed(() => sendText(intray, 'Meanwhile')));
    })();
    const time = await timed(() => work(intray.call, path));
    isWorking = false;
    await sending;
    const { peakRss, longestStallMs } = await intray.probe();
    await intray.stop();
    const written = existsSync(path) ? megabytes(statSync(path).size) : '';
    rows.push([job, size, seconds(time), written, megabytes(peakRss), ms(longestStallMs), ms(slowestSend)]);
  }
  for (const path of [home, join(folder, 'Export')]) rmSync(path, { recursive: true });

  // The probe can only be asked while the process lives, so this reports as it ends.
  const report = `process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;
  let peakKb = '';
  const time = await timed(async () => {
    ({ stderr: peakKb } = await promisify(execFile)(
      process.execPath,
      ['--import', `data:text/javascript,${report}`, CLI, 'restore', join(folder, 'Backup')],
      { env: { ...process.env, INTRAY_HOME: scratch(), INTRAY_PASSPHRASE: passphrase } },
    ));
  });
  rows.push([
    'Restore',
    size,
    seconds(time),
    '',
    megabytes(1024 * Number(peakKb.trim().split('\n').at(-1))),
    '',
    '',
  ]);
}

printTable(
  'Backup, export and restore',
  ['Job', 'Inbox', 'Time', 'File', 'Peak memory', 'Longest stall', 'Slowest send meanwhile'],
  rows,
);
