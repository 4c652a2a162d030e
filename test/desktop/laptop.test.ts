import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { SERVICE_FILE } from '../../src/contract/service-file.ts';
import { HOUR } from '../../src/shared/clock.ts';
import {
  type Desk,
  electronPath,
  launchApp,
  openDesk,
  ROOT,
  type RunningApp,
  TEST_FLAGS,
} from '../support/electron.ts';
import { callerAt, eventually } from '../support/service.ts';

const execute = promisify(execFile);
let desk: Desk;
let run: RunningApp;

const inWindow = (method: 'isVisible' | 'close' | 'getSize') =>
  run.app.evaluate(({ BrowserWindow }, name) => BrowserWindow.getAllWindows()[0]![name](), method);
const recorded = (name: string) => run.app.evaluate((_, key) => (globalThis as any)[key], name);

async function recordWindowEvents() {
  await run.page.evaluate('window.heard = []; intray.listen((event) => heard.push(event))');
  return () => run.page.evaluate('heard');
}

async function sendTask(key: string, parts: object[]): Promise<string> {
  const { address } = await run.call('status.get', {});
  return (await callerAt(address, key).send('', { parts })).id;
}

let key: string;

beforeAll(async () => {
  desk = await openDesk();
  run = await launchApp({ desk });
  ({ key } = await run.call('keys.create', { name: 'Bo' }));
  await eventually(async () => expect(await inWindow('isVisible')).toBe(true));
});

afterAll(async () => {
  await run.close();
  desk.close();
});

test('with the window closed, mail is counted in the tray and its notification opens it', async () => {
  await run.app.evaluate(({ Notification, Tray }) => {
    Tray.prototype.setToolTip = (toolTip) => Object.assign(globalThis, { toolTip });
    Notification.prototype.show = function () {
      Object.assign(globalThis, { notification: this, shown: { title: this.title, body: this.body } });
    };
  });
  const heard = await recordWindowEvents();
  await inWindow('close');
  await expect.poll(() => inWindow('isVisible')).toBe(false);

  const id = await sendTask(key, [{ text: 'Is 1 < 2 & 3 > 2?' }]);
  await expect.poll(() => recorded('toolTip')).toBe('Intray: 1 waiting for you');
  const body = process.platform === 'linux' ? 'Is 1 &lt; 2 &amp; 3 &gt; 2?' : 'Is 1 < 2 & 3 > 2?';
  await expect.poll(() => recorded('shown')).toEqual({ title: 'Bo', body });

  await run.app.evaluate(() => (globalThis as any).notification.emit('click'));
  await expect.poll(heard).toContainEqual({ type: 'open-task', id });
  expect(await inWindow('isVisible')).toBe(true);
});

test.each([
  ['the lid opens', () => run.app.evaluate(({ powerMonitor }) => void powerMonitor.emit('resume'))],
  ['the network is back', () => run.page.evaluate(() => void dispatchEvent(new Event('online')))],
])('what fell due in sleep is done when %s', async (_, wake) => {
  const id = await sendTask(key, [{ text: 'Later' }]);
  const now = await run.app.evaluate(() => Date.now());
  await run.call('tasks.snooze', { ids: [id], until: now + HOUR });
  // Asleep, the clock runs on and timers do not.
  await run.app.evaluate((_, slept) => {
    const before = Date.now;
    Date.now = () => before() + slept;
  }, 2 * HOUR);
  expect(await run.call('tasks.counts', {})).toMatchObject({ snoozed: 1 });
  await wake();
  await expect.poll(() => run.call('tasks.counts', {})).toMatchObject({ snoozed: 0 });
});

test('a second launch brings the window forward and ends', async () => {
  await inWindow('close');
  const { stdout } = await execute(electronPath(), [...TEST_FLAGS, ROOT], { env: desk.env });
  expect(stdout).toContain('already running');
  await expect.poll(() => inWindow('isVisible')).toBe(true);
});

test("a menu item runs the window's command", async () => {
  const heard = await recordWindowEvents();
  await run.call('desktop.setMenu', { commands: [{ id: 'probe', label: 'Probe', menu: 'task', keys: 'E' }] });
  await run.app.evaluate(({ Menu }) => void Menu.getApplicationMenu()?.getMenuItemById('probe')?.click());
  await expect.poll(heard).toContainEqual({ type: 'command', id: 'probe' });
});

test('the theme setting reaches the page', async () => {
  const isDark = () => run.page.evaluate(() => matchMedia('(prefers-color-scheme: dark)').matches);
  await run.call('settings.set', { theme: 'light' });
  await expect.poll(isDark).toBe(false);
  await run.call('settings.set', { theme: 'dark' });
  await expect.poll(isDark).toBe(true);
});

test("a sender's file is offered under a safe name and saved byte for byte", async () => {
  const id = await sendTask(key, [{ raw: 'AAH/', filename: '../../.profile' }]);
  const part = (await run.call('tasks.get', { id })).entries[0]?.parts[0] as { file: number };
  const chosen = join(desk.folder, 'saved');
  await run.app.evaluate(({ dialog }, filePath) => {
    dialog.showSaveDialog = async (_: unknown, options?: any) => {
      Object.assign(globalThis, { offered: options.defaultPath });
      return { canceled: false, filePath };
    };
  }, chosen);
  expect(await run.call('desktop.saveFile', { id, file: part.file })).toBe(chosen);
  expect(await recorded('offered')).toMatch(/[\\/]profile$/);
  expect([...readFileSync(chosen)]).toEqual([0, 1, 255]);
});

// Elsewhere these write to the real user's account, not to the desk's home folder.
describe.runIf(process.platform === 'linux')('on Linux', () => {
  test('start at login is an autostart entry', async () => {
    await run.call('desktop.startAtLogin', { on: true });
    expect(readFileSync(join(desk.folder, '.config/autostart/intray.desktop'), 'utf8')).toContain(
      '--at-login',
    );
    expect(await run.call('desktop.info', {})).toMatchObject({ startsAtLogin: true });
    await run.call('desktop.startAtLogin', { on: false });
    expect(await run.call('desktop.info', {})).toMatchObject({ startsAtLogin: false });
  });

  test('the installed command works, and never replaces another program', async () => {
    const { path } = await run.call('desktop.installCli', {});
    const { stdout } = await execute(path, ['status', '--json'], { env: desk.env });
    expect(JSON.parse(stdout).address).toBe((await run.call('status.get', {})).address);
    writeFileSync(path, 'mine');
    await expect(run.call('desktop.installCli', {})).rejects.toMatchObject({ code: 'conflict' });
  });
});

test('a restore that fails changes nothing, and one that works reloads the window', async () => {
  const backup = { path: join(desk.folder, 'inbox.backup'), passphrase: 'a long passphrase' };
  await run.call('backup.write', backup);
  const later = await sendTask(key, [{ text: 'After the backup' }]);

  await expect(run.call('desktop.restore', backup)).rejects.toMatchObject({ code: 'conflict' });
  expect(await run.call('tasks.get', { id: later })).toMatchObject({ id: later });

  const reloaded = run.page.waitForEvent('load', { timeout: 60_000 });
  await run.page.evaluate((input) => void (window as any).intray.call('desktop.restore', input), {
    ...backup,
    replace: true,
  });
  await reloaded;
  await expect(run.call('tasks.get', { id: later })).rejects.toThrow(later);
  expect(await run.call('settings.get', {})).toMatchObject({ restoredAt: expect.any(Number) });
});

test('quitting stops the service; a start at login keeps the size and shows no window', async () => {
  await run.resize(1000, 700);
  await expect.poll(() => run.page.evaluate('innerWidth')).toBe(1000);
  const size = await inWindow('getSize');
  await run.close();
  expect(existsSync(join(run.home, SERVICE_FILE))).toBe(false);

  run = await launchApp({ desk, args: ['--at-login'] });
  await run.call('status.get', {});
  expect(await inWindow('getSize')).toEqual(size);
  expect(await inWindow('isVisible')).toBe(process.platform === 'darwin');
});

test('quitting keeps the last keystroke, and sends an answer that could still be undone', async () => {
  const answered = await sendTask(key, [{ text: 'Answered at the door' }]);
  const id = await sendTask(key, [{ text: 'Half answered' }]);
  await run.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.show());
  await run.page.getByRole('option', { name: /Half answered/ }).click();
  await run.page.getByRole('heading', { name: 'Half answered' }).waitFor();
  await run.page.locator('textarea').pressSequentially('Yes, but');
  await run.call('tasks.answer', { id: answered, kind: 'reply', text: 'Done.', undoable: true });
  await run.close();

  run = await launchApp({ desk });
  expect(await run.call('composer.get', { id })).toMatchObject({ text: 'Yes, but' });
  const { address } = await run.call('status.get', {});
  expect((await callerAt(address, key).get(answered)).status.state).toBe('TASK_STATE_COMPLETED');
});

test('a page that crashes comes back by itself', async () => {
  const isBack = await run.app.evaluate(async ({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0]!;
    const loaded = new Promise<void>((resolve) => webContents.once('did-finish-load', resolve));
    process.kill(webContents.getOSProcessId(), 'SIGKILL');
    await loaded;
    return webContents.executeJavaScript(
      `intray.call('status.get', {}).then((outcome) => 'json' in outcome)`,
    );
  });
  expect(isBack).toBe(true);
});
