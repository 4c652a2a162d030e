// The address's page in Chromium.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as httpRequest, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Page } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { formContent } from '../../src/a2a/model/decisions/ask.ts';
import { LIMITS } from '../../src/shared/limits.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { callerAt, startTestService } from '../support/service.ts';
import { expectAccessible, shareChromium } from './browser.ts';

const visit = shareChromium();
const PHONE = { viewport: { width: 320, height: 640 } };
const TRAP = '</title><img src=x onerror="throw 1">"\'';
const FORM = {
  type: 'object',
  properties: {
    day: { type: 'string', format: 'date', title: 'Day' },
    guests: { type: 'integer', minimum: 1, title: 'Guests' },
    room: { enum: ['Garden', 'Hall'], title: 'Room' },
    extras: { type: 'array', items: { enum: ['Tea', 'Cake'] }, title: 'Extras' },
    remind: { type: 'boolean', title: 'Remind me' },
    note: { type: 'string', title: TRAP, description: TRAP },
  },
  required: ['day', 'guests', 'room'],
};

async function listen(handler: RequestListener) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

const requestsIn = async (ana) => (await ana.call('tasks.list', { folder: 'requests' })).items;
const html = (url: string, headers = {}) => fetch(url, { headers: { accept: 'text/html', ...headers } });
/** As when the visitor comes back to the tab, which saves waiting for the next poll. */
const lookAgain = (page: Page) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));

/** Returns the task's id. */
async function write(page: Page, text: string) {
  await page.getByLabel('Message', { exact: true }).fill(text);
  await page.getByRole('button', { name: 'Send', exact: true }).dblclick();
  await page.locator('#messages').getByText(text).waitFor();
  return new URL(page.url()).hash.replace('#task=', '');
}

test('an invitation explains itself at the laptop and at an away relay, and opening it sends no code', async () => {
  const { ana } = await startRelayedService();
  const { link } = await ana.call('contacts.invite', {});
  async function expectExplained(url: string) {
    const { page, requests } = await visit(url, PHONE);
    await page.getByRole('heading', { name: 'You are invited to connect' }).waitFor();
    expect(await page.locator('pre:visible').allTextContents()).toEqual([
      url,
      `intray contacts add "${url}"`,
    ]);
    expect(requests.filter((request) => request.url.startsWith('http'))).toHaveLength(1);
    return page;
  }
  await expectAccessible(await expectExplained(ana.address + new URL(link).hash));
  await inStep(ana);
  await ana.stop();
  await expectExplained(link);
});

test('a visitor on a phone writes, fills in a form, reads the reply and writes again', async () => {
  const ana = await startTestService();
  const stranger = await ana.stranger();
  const profile = {
    name: TRAP,
    description: TRAP,
    skills: [{ id: 'a', name: TRAP, description: TRAP, examples: [TRAP] }],
  };
  await ana.call('agents.set', { agent: 'main', visibility: 'public', profile });
  const { page, requests, response } = await visit(ana.address.replace('/main/', ''), PHONE);
  expect(response.headers()['content-security-policy']).toMatch(
    /^default-src 'none'; script-src 'sha256-[^ ]+';/,
  );
  expect([await page.title(), await page.locator('h1').textContent()]).toEqual([TRAP, TRAP]);
  await expectAccessible(page);

  await page.getByLabel('Name').fill('Kit');
  const attach = (name: string, buffer: Buffer) =>
    page.getByLabel('Attach files').setInputFiles({ name, mimeType: 'text/plain', buffer });
  await attach('big.txt', Buffer.alloc(LIMITS.anonymousFileBytes + 1024));
  await page.getByRole('alert').getByText('the limit is').waitFor();
  await page.getByLabel('Remove big.txt').click();
  const menu = Buffer.alloc(LIMITS.anonymousFileBytes, 'soup');
  await attach('menu.txt', menu);
  const id = await write(page, TRAP);
  expect(await requestsIn(ana)).toMatchObject([{ id }]);
  expect(page.url()).toBe(`${ana.address}#task=${id}`);
  const [first] = (await stranger.get(id)).history;
  expect(first.metadata.intray).toEqual({ name: 'Kit' });
  expect(first.parts[1].raw === menu.toString('base64')).toBe(true);

  await ana.call('tasks.answer', { id, kind: 'ask', ...formContent('Is it urgent?', { type: 'object' }) });
  await page.getByRole('button', { name: 'Accept' }).waitFor();
  // The question changes at the very moment of the click, before any poll can show it.
  await page.exposeFunction('askAgain', () =>
    ana.call('tasks.answer', { id, kind: 'ask', ...formContent('When?', FORM) }),
  );
  await page.getByRole('button', { name: 'Accept' }).evaluate(async (button: HTMLElement) => {
    await globalThis['askAgain']();
    button.click();
  });
  await page.getByRole('button', { name: 'Send answer' }).click();
  await page.getByText('Day must be given.').waitFor();
  await expectAccessible(page);
  await page.getByLabel('Day').fill('2030-03-31');
  await page.getByLabel('Guests').fill('4');
  for (const label of ['Hall', 'Cake']) await page.getByLabel(label).check();
  await page.getByRole('button', { name: 'Send answer' }).click();
  await page.getByText('Room: Hall').waitFor();
  const content = { day: '2030-03-31', guests: 4, room: 'Hall', extras: ['Cake'], remind: false };
  expect((await stranger.get(id)).history.at(-1).parts[0].data).toEqual({ action: 'accept', content });

  await page.getByLabel('Message', { exact: true }).fill('Half written');
  const files = [{ name: 'plan.html', base64: btoa('<script>throw 1</script>') }];
  await ana.call('tasks.answer', { id, kind: 'reply', text: `Booked. ${TRAP}`, files });
  await lookAgain(page);
  await page.getByText(`Booked. ${TRAP}`).waitFor();
  expect(await page.getByLabel('Message', { exact: true }).inputValue()).toBe('Half written');
  await page.reload();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'plan.html' }).click(),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toBe('<script>throw 1</script>');
  expect(await page.locator('#messages > li').count()).toBe(5);

  const next = await write(page, 'One more thing');
  expect((await stranger.get(next)).history[0]).toMatchObject({
    referenceTaskIds: [id],
    metadata: { intray: { name: 'Kit' } },
  });
  page.once('dialog', (dialog) => dialog.accept());
  await page.getByRole('button', { name: 'Withdraw' }).click();
  await page.getByText('You withdrew this request.').waitFor();
  await page.goBack();
  await page.getByText('Booked.').waitFor();

  expect(JSON.stringify(requests)).not.toContain(id);
  expect(requests.filter(({ url }) => !url.includes(new URL(ana.address).origin))).toEqual([]);
  expect(await page.context().cookies()).toEqual([]);
});

test('a message with a large file stays in view while the laptop is off', async () => {
  const { ana, publicAddress } = await startRelayedService();
  await ana.stranger();
  await inStep(ana);
  await ana.stop();
  const { page } = await visit(publicAddress);
  const buffer = Buffer.alloc(LIMITS.anonymousFileBytes / 2);
  await page.getByLabel('Attach files').setInputFiles({ name: 'plan.bin', mimeType: 'text/plain', buffer });
  await write(page, 'My plan');
  await write(page, 'Thank you');
  page.once('dialog', (dialog) => dialog.accept());
  await page.getByRole('button', { name: 'Withdraw' }).click();
  await page.getByText('You withdrew this request.').waitFor();
  expect(await page.locator('#messages > li').allInnerTexts()).toEqual([
    expect.stringContaining('plan.bin'),
    expect.stringContaining('Thank you'),
  ]);
});

test('it works through a relay, with the laptop on and off', async () => {
  const { ana, relay, wake, publicAddress } = await startRelayedService();
  await ana.stranger();
  await inStep(ana);
  const live = await write((await visit(publicAddress)).page, 'By day');
  await ana.stop();
  const { page } = await visit(publicAddress);
  const id = await write(page, 'At night');
  expect(await write(page, 'And another thing')).toBe(id);
  await wake();
  expect((await requestsIn(ana)).map((task) => task.id).sort()).toEqual([live, id].sort());
  await ana.call('tasks.answer', { id, kind: 'ask', ...formContent('Shall I call?', { type: 'object' }) });
  await inStep(ana);
  await ana.stop();
  await page.reload();
  await page.getByRole('button', { name: 'Accept' }).click();
  await page.getByText('Accepted').waitFor();
  await wake();
  const { key } = await ana.call('contacts.trustSender', { id, name: 'Kit', offer: true });
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Good morning.' });
  await inStep(ana);
  await ana.stop();
  await page.reload();
  await page.getByText('Good morning.').waitFor();
  await page.getByText(key).waitFor();
  expect(await page.locator('#messages > li').count()).toBe(5);
  expect(relay.lines.join()).not.toContain(id);
  const missing = await html(publicAddress.replace('/ana/', '/nobody/'));
  expect([missing.status, missing.headers.get('content-type')]).toEqual([404, 'text/html; charset=utf-8']);
});

test("it works through the owner's own tunnel, which may change Host", async () => {
  const ana = await startTestService();
  await ana.stranger();
  const local = new URL(ana.address);
  const port = await listen((request, response) => {
    const options = { method: request.method, headers: { ...request.headers, host: local.host } };
    const onward = httpRequest(local.origin + request.url!.replace('/inbox', ''), options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(onward);
  });
  await ana.call('settings.set', { publicUrl: `http://ana.test:${port}/inbox` });
  const { page } = await visit(`http://ana.test:${port}/inbox/a2a/ana/main`);
  expect(await requestsIn(ana)).toEqual([]);
  const id = await write(page, 'Through the tunnel');
  expect(await requestsIn(ana)).toMatchObject([{ id }]);
});

test('it shows what the visibility and the policy allow, and programs still get the card', async () => {
  const ana = await startTestService();
  const { id } = await (await ana.stranger()).send('While it was open');
  const profile = {
    name: 'Ana Lima',
    description: 'Only for contacts.',
    skills: [{ id: 'a', name: 'Audits', description: '' }],
  };
  await ana.call('agents.set', { agent: 'main', policy: 'contacts', profile });
  const { page, response } = await visit(ana.address);
  expect(await response.text()).not.toMatch(/Only for contacts|Audits/);
  await page.getByText('Only contacts can write here').waitFor();
  expect(await page.getByLabel('Message', { exact: true }).isVisible()).toBe(false);
  await expectAccessible(page);

  const java = 'text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2';
  for (const headers of [
    { accept: '*/*' },
    { accept: java },
    { accept: 'application/json, text/html' },
    { 'a2a-version': '1.0' },
  ])
    expect(await (await html(ana.address, headers)).json()).toMatchObject({ name: 'Ana Lima' });

  await ana.call('agents.set', { agent: 'main', visibility: 'private' });
  const [hidden, missing] = [await html(ana.address), await html(ana.address.replace('main', 'none'))];
  expect([hidden.status, await hidden.text()]).toEqual([404, await missing.text()]);
  const linked = await visit(`${ana.address}#task=${id}.`);
  await linked.page.getByText('While it was open').waitFor();
  await linked.page.goto(`${ana.address}#task=${id.slice(1)}`);
  await linked.page.getByText('There is no conversation at this link').waitFor();
});

test('another website can read the card, and cannot write', async () => {
  const { ana, publicAddress } = await startRelayedService();
  await ana.stranger();
  await inStep(ana);
  const port = await listen((_request, response) =>
    response.setHeader('content-type', 'text/html').end('<body>'),
  );
  const message = { role: 'ROLE_USER', parts: [{ text: 'Unasked' }] };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } });

  for (const [site, address] of [
    ['other.test', ana.address],
    ['127.0.0.1', ana.address],
    ['other.test', publicAddress],
  ]) {
    const { page } = await visit(`http://${site}:${port}/`);
    const outcomes = await page.evaluate(
      async ({ address, body }) => {
        const card = await fetch(`${address}.well-known/agent-card.json`, {
          headers: { 'A2A-Version': '1.0' },
        });
        const post = (init: RequestInit) =>
          fetch(address, { method: 'POST', body, ...init }).then(
            ({ type }) => type,
            () => 'blocked',
          );
        await fetch(`${address}tasks`, { mode: 'no-cors' });
        return [
          (await card.json()).version,
          await post({ headers: { 'content-type': 'application/json' } }),
          await post({ mode: 'no-cors' }),
          await post({ mode: 'no-cors', body: new Blob([body]) }),
          await post({ mode: 'no-cors', body: new Blob([body]), referrerPolicy: 'no-referrer' }),
        ];
      },
      { address, body },
    );
    expect(outcomes).toEqual(['1.0.0', 'blocked', 'opaque', 'opaque', 'opaque']);
    await page.setContent(`<form method="post" enctype="text/plain" action="${address}"><button></form>`);
    const [posted] = await Promise.all([page.waitForResponse(address), page.click('button')]);
    expect(posted.status()).toBe(403);
  }

  // After DNS rebinding, the inbox answers under the website's own name, and the browser sees one origin.
  const { page } = await visit(ana.address.replace('127.0.0.1', 'rebound.test'));
  await page.getByLabel('Message', { exact: true }).fill('Unasked');
  await page.getByRole('button', { name: 'Send', exact: true }).click();
  await page.getByText('takes no calls from other websites').waitFor();

  expect(await requestsIn(ana)).toEqual([]);
  expect(await ana.call('refusals.list', {})).toEqual([]);
  const fromExtension = await callerAt(ana.address).rpc(
    'SendMessage',
    { message },
    { origin: 'chrome-extension://abc' },
  );
  expect(fromExtension.status).toBe(200);
});
