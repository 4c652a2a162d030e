import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Desk, launchApp, openDesk, ROOT, type RunningApp } from '../support/electron.ts';

let desk: Desk;
let run: RunningApp;
let connections = 0;
let outside: string;
const receiver = createServer((socket) => {
  connections += 1;
  socket.destroy();
});

beforeAll(async () => {
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  outside = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`;
  desk = await openDesk();
  run = await launchApp({ desk, args: [`--log-net-log=${join(desk.folder, 'network.json')}`] });
});

afterAll(async () => {
  receiver.close();
  await run.close();
  desk.close();
});

test('the page reaches the bridge and nothing of Node', async () => {
  expect(await run.page.evaluate('Object.keys(intray).sort()')).toEqual(['call', 'listen', 'platform']);
  expect(await run.page.evaluate('[typeof require, typeof process]')).toEqual(['undefined', 'undefined']);
});

test('an inline script does not run', async () => {
  const ran = await run.page.evaluate(() => {
    document.head.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }));
    return 'ran' in window;
  });
  expect(ran).toBe(false);
});

test('permissions are denied', async () => {
  expect(await run.page.evaluate(() => Notification.requestPermission())).toBe('denied');
  await expect(run.page.evaluate(() => navigator.clipboard.readText())).rejects.toThrow(/NotAllowed/);
});

test("the app's scheme serves the window's own files alone", async () => {
  const paths = ['', '../main/index.js', '%2e%2e/main/index.js', '..%2fmain/index.js', '..\\main/index.js'];
  const served = await run.app.evaluate(
    ({ net }, all) =>
      Promise.all(
        all.map((path) =>
          net.fetch(`intray://app/${path}`).then(
            ({ ok }) => ok,
            () => false,
          ),
        ),
      ),
    paths,
  );
  expect(served).toEqual([true, false, false, false, false]);
  const [page, otherHost] = await run.app.evaluate(({ net }) =>
    Promise.all(
      ['intray://app/', 'intray://other/'].map(async (url) => {
        const { status, headers } = await net.fetch(url);
        return { status, policy: headers.get('content-security-policy') };
      }),
    ),
  );
  expect(page).toEqual({ status: 200, policy: expect.stringContaining("default-src 'none'") });
  expect(otherHost?.status).toBe(404);
});

test('only web and mail links open', async () => {
  await run.app.evaluate(({ shell }) => {
    shell.openExternal = async (url) => void Object.assign(globalThis, { opened: url });
  });
  for (const url of ['javascript:alert(1)', 'file:///notes.txt', 'intray://app/', 'not a link'])
    await expect(run.call('desktop.openLink', { url })).rejects.toMatchObject({ code: 'invalid_params' });
  await run.call('desktop.openLink', { url: ' HTTPS://Example.org/a b' });
  expect(await run.app.evaluate(() => (globalThis as any).opened)).toBe('https://example.org/a%20b');
});

test('a bad call is refused by name', async () => {
  await expect(run.call('desktop.copy', {} as any)).rejects.toMatchObject({ details: { field: 'text' } });
  await expect(run.call('constructor' as any, {})).rejects.toMatchObject({ code: 'method_not_found' });
});

test('any other page is refused by the bridge, and by the network even with no content policy', async () => {
  const outcomes = await run.app.evaluate(
    async ({ BrowserWindow }, { preload, url }) => {
      const other = new BrowserWindow({ show: false, webPreferences: { preload } });
      await other.loadURL('about:blank');
      const results = await other.webContents.executeJavaScript(`Promise.all([
        intray.call('settings.get', {}),
        fetch('${url}', { mode: 'no-cors' }).then(() => 'loaded', () => 'blocked'),
        new Promise((done) => (new WebSocket('${url}').onerror = () => done('blocked'))),
      ])`);
      other.destroy();
      return results;
    },
    { preload: join(ROOT, 'out/preload/index.cjs'), url: outside },
  );
  expect(outcomes).toMatchObject([{ error: { code: 'forbidden' } }, 'blocked', 'blocked']);
  expect(connections).toBe(0);
});

test('the page cannot load, open or go to another address', async () => {
  await expect(run.page.evaluate((url) => fetch(url, { mode: 'no-cors' }), outside)).rejects.toThrow(/fetch/);
  expect(await run.page.evaluate((url) => window.open(url), outside)).toBeNull();
  const stopped = await run.app.evaluate(({ BrowserWindow }, url) => {
    const { webContents } = BrowserWindow.getAllWindows()[0]!;
    return new Promise((resolve) => {
      webContents.once('will-frame-navigate', (event) => resolve(event.defaultPrevented));
      void webContents.executeJavaScript(`location.href = '${url}'`);
    });
  }, outside);
  expect(stopped).toBe(true);
  expect(run.page.url()).toBe('intray://app/');
  expect(connections).toBe(0);
});

test('from start to quit, Chromium asked for no outside address, not even a dictionary', async () => {
  await run.app.close();
  const { events } = JSON.parse(readFileSync(join(desk.folder, 'network.json'), 'utf8'));
  const urls: string[] = events.flatMap((event: any) => event.params?.url ?? []);
  expect(urls.filter((url) => !url.startsWith('intray:'))).toEqual([]);
});
