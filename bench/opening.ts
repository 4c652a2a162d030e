// The owner opens a very large task, and moves a 20 MB file through the window, here and in 0.1.0. BENCH_ONLY picks cases by a pattern.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { launchApp, ROOT, type RunningApp } from '../test/support/electron.ts';
import { baselineApp } from './support/baseline.ts';
import { megabytes, ms, printTable, timed } from './support/figures.ts';
import { sendEmptyObjects, sendTables } from './support/large-tasks.ts';
import { scratch, sendText, startIntray } from './support/servers.ts';

interface Filled {
  root: string;
  home: string;
  id: string;
}

const path = join(scratch(), 'large.bin');
writeFileSync(path, randomBytes(20 * 2 ** 20));
const cliOf = (root: string): string => join(root, 'out/cli/intray.js');

const bytesOf = (pid: number, field: 'VmRSS' | 'VmHWM'): number =>
  1024 * Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);

/** Returns the function that tells how far the process's memory has since risen at its peak. */
function watchMemory(pid: number): () => number {
  // This sets the peak back to the present size.
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const before = bytesOf(pid, 'VmRSS');
  return () => bytesOf(pid, 'VmHWM') - before;
}

/** An inbox with the large task, and a small one above it. */
async function fill(root: string, send: (server) => Promise<string>): Promise<Filled> {
  const server = await startIntray(scratch(), cliOf(root));
  await server.call('settings.set', { handleChosen: true });
  await server.call('agents.set', { agent: 'main', grant: 'draft' });
  const id = await send(server);
  await sendText(server, 'Small');
  await server.stop();
  return { root, home: server.home, id };
}

/** The time, the service's longest stall, and the memory added to the service and to its client. */
type Figures = [number, number, number, number];

const inWindow =
  (work: (app: RunningApp) => Promise<unknown>) =>
  async ({ root, home }: Filled): Promise<Figures> => {
    await using running = await launchApp({ root, home });
    const { app, page } = running;
    await page.locator('#thread article').waitFor();
    await sleep(1500);
    const pids = await app.evaluate(({ BrowserWindow }) => {
      globalThis['delays'] = process
        .getBuiltinModule('node:perf_hooks')
        .monitorEventLoopDelay({ resolution: 1 });
      globalThis['delays'].enable();
      return [process.pid, BrowserWindow.getAllWindows()[0].webContents.getOSProcessId()];
    });
    const [service, client] = pids.map(watchMemory);
    const took = await timed(() => work(running));
    const stall = () => app.evaluate(() => globalThis['delays'].max / 1e6);
    // A collection during the work can take the inspector's promise with it.
    return [took, await stall().catch(stall), service(), client()];
  };

async function openLarge({ page }: RunningApp): Promise<void> {
  await page.keyboard.press('j');
  await page
    .locator('#thread')
    .getByText(/ items ]/)
    .first()
    .waitFor({ timeout: 20_000 });
}

async function replyWithFile({ page }: RunningApp): Promise<void> {
  await page.locator('input[type=file]').setInputFiles(path);
  for (const key of ['z', null]) {
    await page.getByRole('button', { name: 'Remove large.bin' }).waitFor();
    await page.getByRole('button', { name: 'Send reply' }).click({ delay: 600 });
    await page.getByText('Replied').first().waitFor();
    if (key) await page.keyboard.press(key);
  }
  await sleep(6000);
}

async function saveFile({ page, answerFileDialogs }: RunningApp): Promise<void> {
  await answerFileDialogs(join(scratch(), 'saved'));
  await page.keyboard.press('j');
  await page.getByRole('button', { name: 'Save large.bin' }).click();
  await page.getByText('Saved to').waitFor();
}

/** `work` returns the memory that its own process added. */
const withService =
  (work: (filled: Filled) => Promise<number>) =>
  async (filled: Filled): Promise<Figures> => {
    const server = await startIntray(filled.home, cliOf(filled.root));
    try {
      await sleep(1500);
      const service = watchMemory(server.pid);
      await server.probe('watch');
      let client = 0;
      const took = await timed(async () => (client = await work(filled)));
      return [took, (await server.probe()).longestStallMs, service(), client];
    } finally {
      await server.stop();
    }
  };

async function peakOfCommand({ root, home }: Filled, words: string[]): Promise<number> {
  const report = `process.on('exit', () => console.error(process.getBuiltinModule('fs').readFileSync('/proc/self/status', 'utf8')))`;
  const child = spawn(
    process.execPath,
    ['--import', `data:text/javascript,${report}`, cliOf(root), ...words],
    {
      env: { ...process.env, INTRAY_HOME: home },
      stdio: ['ignore', 'ignore', 'pipe'],
    },
  );
  const [output, [code]] = await Promise.all([child.stderr.toArray(), once(child, 'exit')]);
  if (code !== 0) throw new Error(output.join(''));
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(output.join(''))?.[1]);
}

const command = (...words: string[]) =>
  withService(
    async (filled) =>
      (await peakOfCommand(filled, [...words, filled.id])) - (await peakOfCommand(filled, ['list'])),
  );

async function getTask({ root, home, id }: Filled): Promise<number> {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [cliOf(root), 'mcp'],
    env: { INTRAY_HOME: home },
  });
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(transport);
  try {
    const added = watchMemory(transport.pid!);
    for (let page = 0, cursor; page < 4; page++) {
      const { content } = await client.callTool({ name: 'get_task', arguments: { id, cursor } });
      cursor = JSON.parse(content[0]['text']).next_cursor;
    }
    return added();
  } finally {
    await client.close();
  }
}

const OPENINGS = {
  window: inWindow(openLarge),
  '`show`': command('show'),
  '`show --json`': command('show', '--json'),
  '`export --thread`': command('export', '--thread'),
  'MCP, 4 pages': withService(getTask),
};
const sendFile = async (server): Promise<string> =>
  (await sendText(server, '', { parts: [{ raw: readFileSync(path, 'base64'), filename: 'large.bin' }] })).id;
const SUBJECTS = [
  ['100 tables of 1 MB', sendTables, OPENINGS],
  ['850 messages of `{}`', sendEmptyObjects, OPENINGS],
  [
    'A 20 MB file',
    sendFile,
    { 'save in the window': inWindow(saveFile), 'attach, send, undo, send': inWindow(replyWithFile) },
  ],
] as const;

const cells = ([took, stall, service, client]: Figures): string[] => [
  ms(took),
  ms(stall),
  `${megabytes(service)} + ${megabytes(client)}`,
];
const only = new RegExp(process.env.BENCH_ONLY ?? '');
const rows: string[][] = [];
for (const [subject, send, all] of SUBJECTS) {
  const cases = Object.entries(all).filter(([name]) => only.test(`${subject}: ${name}`));
  if (cases.length === 0) continue;
  const [now, earlier] = [await fill(ROOT, send), await fill(baselineApp(), send)];
  for (const [name, measure] of cases) {
    const row = [`${subject}: ${name}`, ...cells(await measure(now))];
    row.push(...(await measure(earlier).then(cells, () => ['fails', '', ''])));
    // The whole table takes minutes.
    console.error(row.join(', '));
    rows.push(row);
  }
}
const heads = ['Time', 'Longest stall', 'Peak memory added, service + client'];
printTable(
  'Large tasks and files, for the owner',
  ['', ...heads, ...heads.map((head) => `${head} in 0.1.0`)],
  rows,
);
