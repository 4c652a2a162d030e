import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { globSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { listPackage } from '@electron/asar';
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { MB } from '../../src/shared/limits.ts';
import { SERVICE_FILE } from '../../src/contract/service-file.ts';
import { type Desk, openDesk, TEST_FLAGS } from '../support/electron.ts';
import { callerAt, eventually } from '../support/service.ts';
import { completeATask } from './journey.ts';

const execute = promisify(execFile);

describe.runIf(process.platform === 'linux')('the Linux archive, unpacked outside the checkout', () => {
  let desk: Desk;
  let binary: string;
  let app: ChildProcess;
  const inPackage = (path: string) => join(desk.folder, 'My Apps', path);

  async function intray(...args: string[]) {
    const { stdout } = await execute(join(desk.folder, 'intray'), [...args, '--json'], { env: desk.env });
    return JSON.parse(stdout);
  }

  beforeAll(async () => {
    desk = await openDesk();
    const dist = join(desk.folder, 'dist');
    const builder = ['node_modules/electron-builder/cli.js', '--config', 'electron-builder.config.ts'];
    await execute(
      process.execPath,
      [...builder, '--linux', 'tar.gz', '-p', 'never', `-c.directories.output=${dist}`],
      {
        env: { ...process.env, ELECTRON_BUILDER_COMPRESSION_LEVEL: '1' },
      },
    );
    const [archive] = globSync(join(dist, '*.tar.gz'));
    await execute('tar', ['xf', archive!, '--strip-components=1', '--one-top-level=My Apps'], {
      cwd: desk.folder,
    });
    symlinkSync(inPackage('resources/bin/intray'), join(desk.folder, 'intray'));
    binary = inPackage('intray-desktop');
    // The updater works only for an installed package, which this variable tells it that it is.
    app = spawn(binary, [...TEST_FLAGS, '--remote-debugging-port=0'], {
      cwd: desk.folder,
      env: { ...desk.env, APPIMAGE: binary, LANGUAGE: 'de_DE' },
      stdio: 'ignore',
    });
    await eventually(() => readFileSync(join(desk.env.INTRAY_HOME!, SERVICE_FILE)));
  }, 300_000);

  afterAll(() => {
    app?.kill('SIGKILL');
    desk.close();
  });

  test('completes a task with its own command', () => completeATask(intray));

  test('draws its window, with a task that has just come', async () => {
    const [port] = readFileSync(join(desk.env.INTRAY_HOME!, 'window/DevToolsActivePort'), 'utf8').split('\n');
    const browser = await chromium.connectOverCDP(`http://127.0.0.1:${port}`);
    onTestFinished(() => browser.close());
    const { address, key } = await intray('keys', 'create', 'di');
    await callerAt(address, key).send('Seen in the package');
    const page = browser.contexts()[0]!.pages()[0]!;
    await page.getByRole('button', { name: /^Inbox, 1/ }).click();
    const row = page.getByRole('option', { name: /Seen in the package/ });
    expect((await row.screenshot()).length).toBeGreaterThan(1000);
    // The app was started on a German system.
    expect(await row.evaluate(() => new Date(2026, 11, 31).toLocaleDateString())).toBe('31.12.2026');
  });

  test('starts its worker threads from inside the archive', async () => {
    const { address, key } = await intray('keys', 'create', 'cy');
    await callerAt(address, key).send('', { parts: [{ raw: randomBytes(20 * MB).toString('base64') }] });
    // Only the checkpoint worker moves anything from the log into this file.
    const database = join(desk.env.INTRAY_HOME!, 'inbox.db');
    await expect.poll(() => statSync(database).size).toBeGreaterThan(10 * MB);
  });

  test('runs the command from the app itself, as an AppImage must', async () => {
    const env = { ...desk.env, DISPLAY: '' };
    const { stdout } = await execute(binary, [...TEST_FLAGS, '--cli', 'status', '--json'], { env });
    expect(JSON.parse(stdout)).toHaveProperty('address');
  });

  test('holds the bundles, their licences and SQLite, and no more', () => {
    const files = listPackage(inPackage('resources/app.asar'), { isPack: false });
    const matching = (pattern: RegExp) => files.filter((file) => pattern.test(file)).toSorted();
    expect(matching(/^\/[^/]+$/)).toEqual([
      '/LICENSE',
      '/node_modules',
      '/out',
      '/package.json',
      '/resources',
    ]);
    expect(matching(/^\/node_modules\/[^/]+$/)).toEqual(['/node_modules/better-sqlite3']);
    expect(matching(/\.node$/)).toHaveLength(1);
    expect(matching(/THIRD-PARTY/)).toHaveLength(3);
  });

  test('has its fuses set', async () => {
    const wire = await getCurrentFuseWire(binary);
    const isOn = (fuse: FuseV1Options) => String.fromCharCode(wire[fuse] ?? 0) === '1';
    expect(isOn(FuseV1Options.RunAsNode)).toBe(true);
    expect(isOn(FuseV1Options.OnlyLoadAppFromAsar)).toBe(true);
    expect(isOn(FuseV1Options.EnableNodeOptionsEnvironmentVariable)).toBe(false);
    expect(isOn(FuseV1Options.EnableNodeCliInspectArguments)).toBe(false);
    expect(isOn(FuseV1Options.GrantFileProtocolExtraPrivileges)).toBe(false);
  });

  test('asks for updates once a feed is set', async () => {
    const feed = createServer((_, response) => response.end('version: 0.0.1\nfiles: []\n'));
    onTestFinished(() => void feed.close());
    await once(feed.listen(0, '127.0.0.1'), 'listening');
    const asked = once(feed, 'request');
    await intray(
      'settings',
      'set',
      'updateFeed',
      `http://127.0.0.1:${(feed.address() as AddressInfo).port}/feed`,
    );
    expect((await asked)[0].url).toMatch(/^\/feed\/latest-linux/);
  });

  test('stops cleanly on SIGTERM', async () => {
    app.kill('SIGTERM');
    expect(await once(app, 'exit')).toEqual([0, null]);
    expect(() => readFileSync(join(desk.env.INTRAY_HOME!, SERVICE_FILE))).toThrow(/ENOENT/);
  });
});
