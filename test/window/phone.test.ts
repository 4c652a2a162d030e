// The inbox in a paired browser, in Chromium.
import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { SECOND } from '../../src/shared/clock.ts';
import { LIMITS } from '../../src/shared/limits.ts';
import { expectAccessible, shareChromium } from '../address/browser.ts';
import { introduce } from '../contacts/friends.ts';
import { langchain, sendData, TWO_ACTIONS } from '../decisions/samples.ts';
import { send as request, startWeb } from '../devices/support.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestService } from '../support/service.ts';
import { DESK, partsOf, PHONE, startNetwork, tap } from './device.ts';
import { shows, whenState } from './owner.ts';

const visit = shareChromium();
const PICTURE = readFileSync('resources/window.png');

async function setUp() {
  const inbox = await startTestService();
  const base = await startWeb(inbox);
  async function open(name: string, options: typeof PHONE | typeof DESK = PHONE) {
    const network = await startNetwork(base);
    const { url, id } = await inbox.call('devices.add', { name });
    const { page } = await visit(`${network.base}/${new URL(url).hash}`, options);
    const parts = partsOf(page);
    await parts.whenLoaded();
    return { ...parts, network, id, link: page.url() + new URL(url).hash };
  }
  return { inbox, call: inbox.call, bo: await inbox.contact(), open };
}

/** Nothing is cut off at the side, every control suits a finger, and axe finds nothing in light or dark. */
async function expectFitForPhone(page: Page) {
  const misfits = await page.evaluate(() =>
    [...document.querySelectorAll('button, textarea, select, input, [role=option], [role=menuitem]')]
      .filter((control) => {
        const { width, height, right } = (control.closest('label') ?? control).getBoundingClientRect();
        // React Aria adds buttons of one pixel for screen readers.
        return width > 1 && (width < 44 || height < 44 || right > innerWidth);
      })
      .map((control) => control.outerHTML.slice(0, 150)),
  );
  expect(misfits).toEqual([]);
  await expectAccessible(page);
}

test('a phone shows one pane, goes back, and decides with one tap that can be undone', async () => {
  const { inbox, call, bo, open } = await setUp();
  const several = await sendData(bo, TWO_ACTIONS);
  const second = await sendData(bo, langchain({ order: 2 }, undefined, 'cancel'));
  const first = await sendData(bo, langchain({ order: 1 }));
  inbox.clock.freeze();
  const { page, button, row, rows, thread, toast, dialog, heading } = await open('phone');
  await expect.poll(() => rows.count()).toBe(3);
  expect(await thread.isVisible()).toBe(false);
  await expectFitForPhone(page);

  await tap(row('2 actions'));
  await shows(thread, 'send_email');
  expect(await rows.count()).toBe(0);
  await expectFitForPhone(page);
  await page.reload();
  await shows(thread, 'send_email');
  await tap(button('More actions'));
  await page.getByRole('menuitem', { name: 'Snooze…' }).click();
  await dialog.waitFor();
  await page.goBack();
  await dialog.waitFor({ state: 'detached' });
  expect(await thread.isVisible()).toBe(true);
  await page.goBack();

  // The second tap lands on the next task's button, and a browser need not count it as a double click.
  await tap(row('Approve refund'));
  const { x, y } = (await button('Approve').boundingBox())!;
  const screen = await page.context().newCDPSession(page);
  const timestamp = Date.now() / 1000;
  async function touch(after: number) {
    const finger = { touchPoints: [{ x: x + 9, y: y + 9 }], timestamp: timestamp + after };
    await screen.send('Input.dispatchTouchEvent', { ...finger, type: 'touchStart' });
    await screen.send('Input.dispatchTouchEvent', { ...finger, type: 'touchEnd', touchPoints: [] });
  }
  await touch(0);
  await shows(toast, 'Approved refund');
  await shows(thread, 'Approve cancel');
  await touch(0.45);
  await tap(button('Undo'));
  await shows(thread, 'Approve refund');
  for (const { id } of [first, second, several]) expect((await call('tasks.get', { id })).pending).toBeNull();
  await tap(button('Approve'));
  await shows(toast, 'Approved refund');
  inbox.clock.advance(LIMITS.undoMs);
  await whenState(bo, first.id, 'COMPLETED');

  // The page's own Back leaves no entry behind, so the browser's does not open the task again.
  await tap(button('Back to the list'));
  await expect.poll(() => page.evaluate(() => history.state)).toBe(0);
  await tap(button('Menu'));
  expect(await dialog.getByRole('button', { name: /Agents|Getting started/ }).count()).toBe(0);
  await shows(dialog, 'No public address');
  await button('Settings').click();
  await shows(
    page.getByRole('main'),
    /changed on the computer that has your inbox[^]*--accept-hooks-on device_/,
  );
  await expectFitForPhone(page);
  await page.goBack();
  await shows(heading, 'Inbox');
});

test('a phone writes above its keyboard, attaches a photo, and saves, copies and opens what it reads', async () => {
  const { inbox, bo, open } = await setUp();
  const guide = await startReceiver();
  const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>';
  const { id } = await bo.send('', {
    parts: [
      { text: `Send the receipt, as in [our guide](${guide.url})` },
      { raw: PICTURE.toString('base64'), filename: 'example.png', mediaType: 'image/png' },
      { raw: btoa(svg), filename: 'drawing.png', mediaType: 'image/svg+xml' },
      { raw: btoa('date,amount'), filename: 'é.csv', mediaType: 'text/csv' },
    ],
  });
  const { page, button, rows, thread, message, toast, notice, network } = await open('phone');
  await tap(rows);
  await shows(thread, /not a picture that can be shown[^]*date,amount/);
  const picture = page.getByAltText('example.png');
  await expect.poll(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(128);
  const [saved] = await Promise.all([page.waitForEvent('download'), tap(button('Save é.csv'))]);
  expect(readFileSync(await saved.path(), 'utf8')).toBe('date,amount');

  async function choose(name: string) {
    await button('More actions').click();
    await page.getByRole('menuitem', { name }).click();
  }
  const [exported] = await Promise.all([page.waitForEvent('download'), choose('Export')]);
  expect(readFileSync(await exported.path(), 'utf8')).toMatch('Send the receipt');
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await choose('Copy the task id');
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe(id);

  await tap(message);
  // Safari's keyboard shrinks only the visual viewport, which Chromium cannot be made to do.
  await page.evaluate(() => {
    Object.defineProperty(visualViewport, 'height', { value: 430 });
    visualViewport.dispatchEvent(new Event('resize'));
  });
  await message.fill('Here it is.\n'.repeat(30));
  const [camera] = await Promise.all([page.waitForEvent('filechooser'), tap(button('Take a photo'))]);
  expect(await camera.element().getAttribute('capture')).toBe('environment');
  network.cut();
  await camera.setFiles({ name: 'photo.png', mimeType: 'image/png', buffer: PICTURE });
  await shows(notice, 'out of reach');
  network.mend();
  await button('Remove photo.png').waitFor();
  const send = (await button('Send reply').boundingBox())!;
  expect(send.y + send.height).toBeLessThanOrEqual(430);
  await expectFitForPhone(page);

  await tap(page.getByRole('link', { name: 'our guide' }));
  const [linked] = await Promise.all([page.context().waitForEvent('page'), button('Open').click()]);
  expect(await linked.evaluate(() => [window.opener, document.referrer])).toEqual([null, '']);
  await linked.close();
  // That server is on another port of this host, so it was sent the cookie, which opens nothing by itself.
  const { cookie } = guide.requests[0].headers;
  expect(cookie).toMatch(/^intray\d+=/);
  expect(JSON.stringify(guide.requests)).not.toContain(await page.evaluate(() => localStorage.credential));
  for (const [path, body] of [['/rpc/tasks.list', '{}'], ['/events'], ['/files', 'x'], ['/downloads', '{}']])
    expect((await request(network.base, path, { body, headers: { cookie } })).status, path).toBe(401);
  await tap(button('Send reply'));
  await shows(toast, 'Replied');
  inbox.clock.advance(LIMITS.undoMs);
  const { artifacts } = await whenState(bo, id, 'COMPLETED');
  expect(artifacts[0].parts[1]).toMatchObject({ filename: 'photo.png', raw: PICTURE.toString('base64') });

  const devtools = await page.context().newCDPSession(page);
  const { errors, data } = await devtools.send('Page.getAppManifest');
  expect(errors).toEqual([]);
  for (const { src } of JSON.parse(data).icons)
    expect((await fetch(new URL(src, page.url()))).headers.get('content-type')).toBe('image/png');
});

test('a poor connection loses no text, and sends nothing twice', async () => {
  const { inbox, call, bo, open } = await setUp();
  const { id } = await bo.send('Which day?');
  const { page, button, row, message, notice, toast, heading, thread, network } = await open('phone');
  const sent = async () =>
    (await call('tasks.get', { id })).entries.filter(({ author }) => author === 'owner');
  await page.evaluate(() => navigator.serviceWorker.ready);
  await tap(row('Which day?'));
  await tap(message);
  await tap(page.getByRole('radio', { name: 'Update' }));

  network.cut();
  await shows(notice, 'out of reach');
  await message.fill('Looking into it');
  await tap(button('Send update'));
  await shows(toast, 'nothing was done');
  expect(await message.inputValue()).toBe('Looking into it');
  network.mend();
  await shows(toast, 'Your inbox is back');
  network.cut();
  await shows(notice, 'out of reach');
  const [camera] = await Promise.all([page.waitForEvent('filechooser'), tap(button('Take a photo'))]);
  await camera.setFiles({ name: 'é photo.png', mimeType: 'image/png', buffer: PICTURE });
  const countKept = () => page.evaluate(async () => (await (await caches.open('attachments')).keys()).length);
  await expect.poll(countKept).toBe(1);
  await page.reload();
  await shows(heading, 'out of reach');
  network.mend();
  await button('Remove é photo.png').waitFor();
  await expect.poll(countKept).toBe(0);
  expect(await message.inputValue()).toBe('Looking into it');
  expect(await sent()).toEqual([]);

  network.cutDuring('tasks.answer');
  await tap(button('Send update'));
  await shows(notice, 'tried again');
  inbox.clock.advance(LIMITS.undoMs);
  await expect.poll(sent).toHaveLength(1);
  await bo.send('Any news?', { taskId: id });
  network.mend();
  await shows(thread, /é photo.png[^]*Any news\?/);
  await shows(toast, /update/i);
  expect([await notice.innerText(), await message.inputValue()]).toEqual(['', '']);

  await message.fill('Nearly there');
  await page.getByRole('radio', { name: 'Update' }).check();
  network.cutDuring('tasks.answer');
  await button('Send update').click();
  await shows(notice, 'tried again');
  await page.reload();
  network.mend();
  await shows(toast, 'Your last message was sent');
  inbox.clock.advance(LIMITS.undoMs);
  await shows(thread, /Nearly there(?![^]*Sending)/);
  expect(await message.inputValue()).toBe('');
  expect((await sent()).map(({ body }) => body)).toEqual(['Looking into it', 'Nearly there']);

  // A dialog covers the page's notice, so it has its own.
  await tap(button('More actions'));
  await page.getByRole('menuitem', { name: 'Decline with a reason…' }).click();
  network.cut();
  await shows(page.getByRole('dialog', { name: 'Decline this task' }), 'out of reach');
});

test('two screens keep their own text, and the slower is told what was decided', async () => {
  const { bo, open } = await setUp();
  await sendData(bo, langchain());
  const [phone, desk] = await Promise.all([open('phone'), open('desk', DESK)]);
  await tap(phone.rows);
  await phone.message.fill('From the phone');
  await desk.message.fill('From the desk');
  await expectAccessible(desk.page);
  const tab = partsOf(await desk.page.context().newPage());
  await tab.page.goto(desk.page.url());
  await expect.poll(() => tab.message.inputValue()).toBe('From the desk');
  await tab.message.fill('From the desk, in another tab');
  await expect.poll(() => desk.message.inputValue()).toBe('From the desk, in another tab');

  // The phone's tap is still on its way when the desk decides.
  const held = Promise.withResolvers<void>();
  await phone.page.route('**/decisions.decide', (route) => held.promise.then(() => route.continue()));
  await tap(phone.button('Reject'));
  await desk.button('Approve').click();
  await shows(desk.toast, 'Approved refund');
  held.resolve();
  await shows(phone.toast, 'has already been answered (“Approved refund”), so nothing was done');
  await tap(phone.button('Show'));
  expect(await phone.message.inputValue()).toBe('From the phone');
});

test('a device is told what it may not do, pairs again once revoked, and opens a ping', async () => {
  const { inbox, call, open } = await setUp();
  const toolUse = { subject: 'Publish', tool: 'Bash', input: { command: 'npm publish' } };
  const outcome = inbox.asAgent()('localRequests.permit', { folder: '/shop', toolUse, seconds: 600 });
  await (await inbox.stranger()).send('Hello from nobody');
  const { page, button, rows, thread, heading, id, link } = await open('phone');
  await tap(button('Requests, 1'));
  await tap(rows.filter({ hasText: 'nobody' }));
  await button('Approve').waitFor();
  expect(await button('Trust sender').count()).toBe(0);
  await page.goBack();
  await introduce(inbox.address, { from: 'https://relay.example.org/a2a/bo/main/' });
  await tap(rows.filter({ hasText: 'connect' }));
  await shows(
    page.getByRole('region', { name: 'Request to connect' }),
    /a2a\/bo[^]*To accept it, use the computer/,
  );
  expect([await button('Accept').count(), await button('Block').count()]).toEqual([0, 1]);
  await page.goBack();
  await tap(button('Inbox, 1'));
  await tap(rows.filter({ hasText: 'Publish' }));
  await shows(thread, 'This device can only reject it');
  expect(await button('Approve').count()).toBe(0);
  await inbox.service.call({ kind: 'owner', mayAcceptHooks: true }, 'devices.set', {
    id,
    mayAcceptHooks: true,
  });
  await tap(button('Approve'));
  await button('Undo').waitFor();
  inbox.clock.advance(LIMITS.undoMs);
  expect(JSON.stringify(await outcome)).toMatch('accept');

  await call('devices.revoke', { id });
  await shows(heading, 'no longer paired');
  expect(await page.evaluate(() => localStorage.length + sessionStorage.length)).toBe(0);
  await expectFitForPhone(page);
  await page.goto(link);
  await shows(page.getByRole('alert'), /link/);
  await page.getByLabel('Pairing link').fill(` ${(await call('devices.add', { name: 'phone' })).url}\n`);
  await tap(button('Pair this device'));
  await shows(heading, 'Inbox');
  expect(page.url()).not.toMatch('#');

  // A ping's link opens its task, in a page that is open and in a new one, and Back leads to the inbox.
  const ntfy = await startReceiver();
  await call('settings.set', { pingUrl: `http://${ntfy.host}/topic` });
  await (await inbox.contact('cy')).send('Lunch?');
  await expect.poll(() => (inbox.clock.advance(SECOND), ntfy.requests.length)).toBeGreaterThan(0);
  const ping = page.url() + new URL(String(ntfy.requests[0].headers.click)).hash;
  for (const opened of [page, await page.context().newPage()]) {
    await opened.goto(ping);
    await shows(partsOf(opened).thread, 'Lunch?');
    expect(opened.url()).not.toMatch('#');
    await opened.goBack();
    await shows(partsOf(opened).rows, 'Lunch?');
  }
});
