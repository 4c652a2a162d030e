// Large tasks and files in the window, and the window's page giving up its memory in the tray. One app serves every case.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CHANNELS } from '../../src/contract/desktop-channels.ts';
import { launchApp } from '../support/electron.ts';
import { scratchFolder } from '../support/service.ts';
import { asOwner, type Owner, shows, whenLoaded } from '../window/owner.ts';

let ana: Owner;
let bo: Awaited<ReturnType<Owner['contact']>>;

beforeAll(async () => {
  ana = asOwner(await launchApp({ env: { INTRAY_HANDLE: 'ana' } }));
  await whenLoaded(ana);
  await ana.call('settings.set', { handleChosen: true });
  bo = await ana.contact();
});

afterAll(async () => {
  await ana.close();
  expect(ana.problems).toEqual([]);
});

async function open(id: string) {
  await ana.page.locator(`#row-${id}`).click();
  await ana.thread.getByRole('article').first().waitFor();
}

test('the earlier messages of a large task load as they come into view, and its export is whole', async () => {
  await open((await bo.send('Open meanwhile')).id);
  const { id } = await bo.send('', { parts: [{ text: 'The first' }, { data: ['x'.repeat(600_000)] }] });
  for (let sent = 1; sent <= 12; sent++)
    await bo.send('', { taskId: id, parts: [{ text: `Table ${sent}.` }, { data: ['x'.repeat(200_000)] }] });
  await open(id);
  await shows(ana.thread, 'Table 12.');
  await expect
    .poll(() => ana.thread.evaluate((thread) => ((thread.scrollTop = 0), thread.textContent)))
    .toContain('The first');

  const path = join(scratchFolder(), 'thread.md');
  await ana.answerFileDialogs(path);
  await ana.call('desktop.saveThread', { id, name: 'thread.md' });
  expect(readFileSync(path, 'utf8').match(/^Table \d+\.$/gm)).toHaveLength(12);
});

/** Presses the button in the moment that it appears, since a transfer may be over before Playwright could. */
const pressOnSight = (label: string) =>
  ana.page.evaluate((selector) => {
    const observer = new MutationObserver(() => {
      const button = document.querySelector<HTMLElement>(selector);
      if (button) observer.disconnect();
      button?.click();
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true });
  }, `button[aria-label="${label}"]`);

test('saving and attaching a file can each be stopped, and leave nothing behind', async () => {
  const bytes = randomBytes(20 * 2 ** 20);
  const { id } = await bo.send('', { parts: [{ raw: bytes.toString('base64'), filename: 'large.bin' }] });
  await open(id);
  const folder = scratchFolder();
  const path = join(folder, 'large.bin');
  writeFileSync(path, 'What was there');
  await ana.answerFileDialogs(path);
  await ana.button('Save large.bin').waitFor();
  await pressOnSight('Stop saving large.bin');
  expect(await ana.call('desktop.saveFile', { id, file: 1 })).toBeNull();
  expect([readdirSync(folder), readFileSync(path, 'utf8')]).toEqual([['large.bin'], 'What was there']);

  await ana.button('Save large.bin').click();
  await shows(ana.toast, 'Saved to');
  expect(readFileSync(path).equals(bytes)).toBe(true);

  const small = join(folder, 'small.txt');
  writeFileSync(small, 'Small');
  await pressOnSight('Stop attaching large.bin');
  await ana.pane.locator('input[type=file]').setInputFiles([path, small]);
  await ana.button('Remove small.txt').waitFor();
  await expect.poll(() => ana.call('composer.get', { id })).toMatchObject({ files: [{ name: 'small.txt' }] });
});

const countWindows = () => ana.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows().length);

/** Closes the window, and asks what the main process would ask a while later. */
const closeAndAsk = () =>
  ana.app.evaluate(({ BrowserWindow }, channel) => {
    const [window] = BrowserWindow.getAllWindows();
    window?.close();
    window?.webContents.send(channel, { type: 'unload' });
  }, CHANNELS.event);

async function unloadAndReturn(bringBack: () => Promise<unknown>) {
  await expect.poll(() => closeAndAsk().then(countWindows)).toBe(0);
  const opened = ana.app.waitForEvent('window');
  await bringBack();
  const page = await opened;
  ana = { ...asOwner({ ...ana, page }), problems: ana.problems };
  await whenLoaded(ana);
}

const launchAgain = () => ana.app.evaluate(({ app }) => void app.emit('second-instance'));

test('a closed window is unloaded only when nothing would be lost, and comes back as it was', async () => {
  const { id } = await bo.send('Lunch?');
  await bo.send('A later task');
  await open(id);
  await ana.press('r');
  await ana.type('Yes, but');
  await unloadAndReturn(launchAgain);
  await shows(ana.currentRow, 'Lunch?');
  await expect.poll(() => ana.message.inputValue()).toBe('Yes, but');

  await ana.openSettings('Requests and retention');
  await ana.field('Wrong keys allowed a minute').fill('7');
  await closeAndAsk();
  // The page answers in order, so a call after the request shows that it has been declined.
  await ana.page.evaluate(`intray.call('status.get', '{}').then(() => intray.call('status.get', '{}'))`);
  expect(await countWindows()).toBe(1);
  await launchAgain();
  await ana.field('Wrong keys allowed a minute').press('Enter');
  await shows(ana.toast, 'Saved');

  await unloadAndReturn(() =>
    ana.app.evaluate(({ Menu }) => void Menu.getApplicationMenu().getMenuItemById('go.agents').click()),
  );
  await ana.page.getByRole('tab', { name: 'Card' }).click();
  await ana.field('Description').fill('Half a thought');
  await ana.page.reload();
  await whenLoaded(ana);
  await ana.press('g n');
  await ana.page.getByRole('tab', { name: 'Card' }).click();
  expect(await ana.field('Description').inputValue()).toBe('Half a thought');
});
