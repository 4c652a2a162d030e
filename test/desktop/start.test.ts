import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import Database from 'better-sqlite3';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { SERVICE_FILE } from '../../src/contract/service-file.ts';
import { cliJson, startCli } from '../support/cli.ts';
import { type Desk, electronPath, openDesk, ROOT, TEST_FLAGS } from '../support/electron.ts';
import { scratchFolder } from '../support/service.ts';

let desk: Desk;
beforeAll(async () => {
  desk = await openDesk();
});
afterAll(() => desk.close());

function startApp(home: string, env = {}) {
  const asking = join(import.meta.dirname, 'fixtures/ask-on-stdio.cjs');
  const app = spawn(electronPath(), ['-r', asking, ...TEST_FLAGS, ROOT], {
    env: { ...desk.env, INTRAY_HOME: home, ...env },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const exited = once(app, 'exit');
  onTestFinished(async () => {
    app.kill('SIGKILL');
    await exited;
  });
  const boxes: any[] = [];
  createInterface(app.stdout).on('line', (line) => line.startsWith('{') && boxes.push(JSON.parse(line)));
  const link = join(home, SERVICE_FILE);
  return {
    app,
    exited,
    async nextBox() {
      await expect.poll(() => boxes).not.toEqual([]);
      return boxes.shift();
    },
    press: (button: string) => app.stdin.write(`${button}\n`),
    started: () => expect.poll(() => JSON.parse(readFileSync(link, 'utf8')).pid).toBe(app.pid),
  };
}

test('a port in use is named, and another can be taken', async () => {
  const other = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void other.close());
  await once(other, 'listening');
  const port = String((other.address() as AddressInfo).port);
  const home = scratchFolder();

  const { nextBox, press, started } = startApp(home, { INTRAY_PORT: port });
  expect((await nextBox()).detail).toContain(`Port ${port} is in use`);
  press('Use Another Port');
  await started();
  expect(new URL((await cliJson(home, 'status')).address).port).not.toBe(port);
});

test('the app waits for `intray serve` to stop, and then has its inbox', async () => {
  const home = scratchFolder();
  const serve = await startCli(home, ['serve']);

  const { nextBox, press, started } = startApp(home);
  expect((await nextBox()).detail).toContain('stop “intray serve”');
  press('Try Again');
  await nextBox();
  await serve.kill('SIGTERM');
  press('Try Again');
  await started();
  expect((await cliJson(home, 'status')).address).toBe(serve.ready.address);
});

test('an inbox from a newer version is left as it is', async () => {
  const home = scratchFolder();
  const path = join(home, 'inbox.db');
  new Database(path).exec('PRAGMA user_version = 9999').close();
  const before = readFileSync(path);

  const { nextBox, press, exited } = startApp(home);
  expect(await nextBox()).toMatchObject({
    detail: expect.stringContaining('Update Intray'),
    buttons: ['Show Folder', 'Quit'],
  });
  press('Quit');
  expect(await exited).toEqual([1, null]);
  expect(readFileSync(path)).toEqual(before);
});

test('a damaged inbox is kept aside when the owner starts afresh', async () => {
  const home = scratchFolder();
  writeFileSync(join(home, 'inbox.db'), 'not a database');

  const { nextBox, press, started } = startApp(home);
  expect((await nextBox()).message).toBe('This inbox is damaged');
  press('Start Afresh');
  await started();
  const kept = globSync('damaged-*/inbox.db', { cwd: home });
  expect(kept.map((path) => readFileSync(join(home, path), 'utf8'))).toEqual(['not a database']);
});

// Windows has no signals to send.
test.runIf(process.platform !== 'win32')(
  'Ctrl-C stops it in good order, however often it arrives',
  async () => {
    const home = scratchFolder();
    const { app, started, exited } = startApp(home);
    await started();
    const repeating = setInterval(() => existsSync(join(home, SERVICE_FILE)) && app.kill('SIGINT'), 1);
    onTestFinished(() => clearInterval(repeating));
    await exited;
    expect(existsSync(join(home, SERVICE_FILE))).toBe(false);
  },
);
