import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { restoreInbox } from '../../src/service/restore.ts';
import { MINUTE, SECOND } from '../../src/shared/clock.ts';
import { startTestRelay } from '../support/relay.ts';
import { scratchFolder, startTestService } from '../support/service.ts';
import { openLink, pair, send, startWeb } from './support.ts';

async function setUp() {
  const inbox = await startTestService();
  const base = await startWeb(inbox);
  return { inbox, base, call: inbox.call, phone: await pair(inbox) };
}

async function takePort(port = 0) {
  const server = createServer();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { server, port: (server.address() as { port: number }).port };
}

test('the listener is off at first, and follows its setting', async () => {
  const inbox = await startTestService();
  const { call } = inbox;
  expect((await call('status.get', {})).web).toBeUndefined();
  await expect(call('devices.add', { name: 'phone' })).rejects.toThrow(/web-port/);

  const first = await startWeb(inbox);
  expect((await send(first, '/events')).status).toBe(401);
  const { port: taken } = await takePort();
  await expect(call('settings.set', { webPort: taken })).rejects.toThrow(/in use by another program/);
  const second = await startWeb(inbox);
  await expect(send(first, '/events')).rejects.toThrow(/ECONNREFUSED/);

  const phone = await pair(inbox);
  await inbox.restart();
  expect((await phone.call('status.get', {})).web).toEqual({ url: second, problem: null });

  await inbox.stop();
  const { server } = await takePort(Number(new URL(second).port));
  await inbox.restart();
  expect((await call('status.get', {})).web.problem).toMatch(/in use by another program/);
  await expect(call('devices.add', { name: 'tablet' })).rejects.toThrow(/in use by another program/);
  await once(server.close(), 'close');
  await pair(inbox, 'tablet');

  await call('settings.set', { webPort: null });
  await expect(send(second, '/events')).rejects.toThrow(/ECONNREFUSED/);
});

test('a link pairs once, within minutes, and no secret is stored', async () => {
  const { inbox, base, call, phone } = await setUp();
  expect((await openLink(phone.url)).status).toBe(401);
  await expect(call('devices.add', { name: ' Phone ' })).rejects.toThrow(/already paired/);

  const replaced = await call('devices.add', { name: 'tablet' });
  const { url } = await call('devices.add', { name: 'tablet' });
  expect((await openLink(replaced.url)).status).toBe(401);
  const [cookieName, credential] = phone.headers.cookie.split('=');
  const code = url.split('=')[1];
  expect((await phone.rpc('tasks.list', {}, { cookie: `${cookieName}=${code}` })).status).toBe(401);
  expect((await openLink(`${base}/#pair=${credential}`)).status).toBe(401);
  const both = await Promise.all([openLink(url), openLink(url)]);
  expect(both.map(({ status }) => status).toSorted()).toEqual([200, 401]);

  const late = await call('devices.add', { name: 'late' });
  inbox.clock.advance(10 * MINUTE);
  expect((await openLink(late.url)).json.message).toMatch(/10 minutes are over/);
  await phone.call('tasks.list', {});
  await expect
    .poll(async () =>
      (await call('devices.list', {})).map((d) => [d.name, d.lastUsedAt - d.pairedAt >= 10 * MINUTE]),
    )
    .toEqual([
      ['phone', true],
      ['tablet', false],
    ]);

  await inbox.stop();
  const stored = readFileSync(join(inbox.home, 'inbox.db'), 'latin1');
  expect(stored).toContain(phone.id);
  for (const secret of [credential, phone.headers['x-intray-device'], code, late.url.split('=')[1]])
    expect(stored).not.toContain(secret);
});

test('other origins, other host names and other credentials are refused', async () => {
  const { inbox, base, call, phone } = await setUp();
  const statusWith = async (headers) => (await phone.rpc('tasks.list', {}, headers)).status;
  for (const origin of ['https://other.example', 'null', new URL(inbox.address).origin])
    expect(await statusWith({ origin }), origin).toBe(403);
  for (const host of ['other.example', '127.0.0.1', `x@${new URL(base).host}`])
    expect((await send(base, '/', { headers: { host } })).status, host).toBe(403);
  const linked = { ...phone.headers, 'sec-fetch-site': 'same-site', 'sec-fetch-mode': 'navigate' };
  expect((await send(base, '/events', { headers: linked })).status).toBe(403);
  expect((await send(base, '/', { headers: linked })).status).not.toBe(403);
  for (const half of Object.keys(phone.headers)) expect(await statusWith({ [half]: '' }), half).toBe(401);

  const { ownerToken, port } = JSON.parse(readFileSync(join(inbox.home, 'service.json'), 'utf8'));
  expect(await statusWith({ cookie: '', authorization: `Bearer ${ownerToken}` })).toBe(401);
  const atOwnerPort = { body: '{}', headers: phone.headers };
  expect((await send(`http://127.0.0.1:${port}`, '/rpc/tasks.list', atOwnerPort)).status).toBe(401);

  await call('settings.set', { webUrl: ' Inbox.Example.org/ ' });
  const { url } = await call('devices.add', { name: 'tablet' });
  expect(url).toMatch(/^https:\/\/inbox\.example\.org\/#pair=/);
  expect((await openLink(url, base, { origin: 'https://other.example' })).status).toBe(403);
  const { headers } = await openLink(url, base, {
    host: 'inbox.example.org',
    origin: 'https://inbox.example.org',
  });
  expect(headers['set-cookie'][0]).toMatch(/^__Host-.*HttpOnly; SameSite=Strict; Secure$/);

  await expect(call('settings.set', { webUrl: 'http://inbox.example.org' })).rejects.toThrow(/use https/);
  await expect(call('settings.set', { webUrl: 'example.org/inbox' })).rejects.toThrow(/no path/);
  await expect(call('settings.set', { publicUrl: 'inbox.example.org/a' })).rejects.toThrow(/callers use/);
});

test("no link leads to the relay's address, whichever was set first", async () => {
  const { inbox, call } = await setUp();
  const relay = await startTestRelay();
  await call('settings.set', { webUrl: relay.url });
  await relay.join(inbox);
  await expect(call('devices.add', { name: 'tablet' })).rejects.toThrow(/relay's address/);
  await expect(call('settings.set', { webUrl: relay.url })).rejects.toThrow(/relay's address/);
});

test('events reach a device until the moment that it is revoked', async () => {
  const { inbox, base, call, phone } = await setUp();
  const tablet = await pair(inbox, 'tablet');
  const response = await fetch(`${base}/events`, { headers: phone.headers });
  let received = '';
  const ended = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (received += text) }))
    .catch(() => 'cut');
  const { id } = await (await inbox.contact()).send('Lunch?');
  await expect.poll(() => received).toContain('"arrived"');
  inbox.clock.advance(15 * SECOND);
  await expect.poll(() => received).toContain('\n\n');

  await phone.call('composer.save', { id, kind: 'reply', text: 'Half a thought' });
  await call('devices.revoke', { id: 'PHONE' });
  expect(await ended).toBe('cut');
  expect((await phone.rpc('tasks.list')).status).toBe(401);
  expect(await call('composer.list', { screen: `${phone.id}/desktop` })).toEqual({});

  await tablet.call('devices.signOut', {});
  expect(await call('devices.list', {})).toEqual([]);
});

test("files go both ways, and a sender's is only ever a download", async () => {
  const { inbox, base, call, phone } = await setUp();
  const page = '<script>alert(1)</script>';
  const parts = [{ raw: btoa(page), filename: '../it\'s\r\n"é".html', mediaType: 'text/html' }];
  const bo = await inbox.contact();
  const { id } = await bo.send('', { parts });
  const { file } = (await call('tasks.get', { id })).entries[0].parts[0] as { file: number };
  const path = `/files/files.read?${encodeURIComponent(JSON.stringify({ id, file }))}`;
  const { headers } = phone;

  expect((await send(base, path)).status).toBe(401);
  const got = await send(base, path, { headers });
  expect(got.bytes.toString()).toBe(page);
  expect(got.headers).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': "attachment; filename*=UTF-8''it%27s_%C3%A9_.html",
    'content-security-policy': expect.stringContaining('sandbox'),
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  });

  // A link needs the cookie too, opens nothing but its file, and soon runs out.
  const linkTo = (to: string) => send(base, '/downloads', { body: JSON.stringify({ path: to }), headers });
  const { json: link } = await linkTo(path);
  const withCookie = { headers: { cookie: headers.cookie } };
  expect((await send(base, link, withCookie)).bytes.toString()).toBe(page);
  expect((await send(base, link)).status).toBe(401);
  expect((await linkTo('/files/../events')).json.code).toBe('not_found');
  inbox.clock.advance(2 * MINUTE);
  expect((await send(base, link, withCookie)).status).toBe(401);

  const { json: ref } = await send(base, '/files', { body: 'a photo', headers });
  await phone.call('tasks.answer', { id, kind: 'reply', files: [{ name: 'a.jpg', ...ref }] });
  expect(JSON.stringify(await bo.get(id))).toContain(btoa('a photo'));
});

test('a call that is repeated with its key runs once, even across a restart', async () => {
  const { inbox, call, phone } = await setUp();
  await call('settings.set', { webhooksPaused: true });
  const write = (key: string) =>
    phone.rpc(
      'outbound.send',
      { address: 'https://bo.example.org/', text: 'Marmalade' },
      { 'idempotency-key': key },
    );
  const results = [...(await Promise.all([write('a'), write('a')])), await write('a'), await write('b')];
  expect(results.map(({ json }) => json.id === results[0].json.id)).toEqual([true, true, true, false]);
  await inbox.restart();
  expect((await write('a')).json).toEqual(results[0].json);

  // A crash between a call's commit and its result's leaves the key alone.
  await inbox.stop();
  const db = new Database(join(inbox.home, 'inbox.db'));
  db.exec(`PRAGMA secure_delete = ON; UPDATE deviceCalls SET result = NULL WHERE key GLOB '* b'`).close();
  await inbox.restart();
  expect((await write('b')).json.code).toBe('outcome_unknown');
  expect(await call('outbound.queued', {})).toHaveLength(2);

  await call('tasks.delete', { ids: results.map(({ json }) => json.id) });
  expect((await write('a')).json.code).toBe('outcome_unknown');
  await inbox.stop();
  expect(readFileSync(join(inbox.home, 'inbox.db'), 'latin1')).not.toContain('Marmalade');
});

test('a restore unpairs every device', async () => {
  const { inbox, call, phone } = await setUp();
  const unopened = await call('devices.add', { name: 'tablet' });
  const backup = { path: join(scratchFolder(), 'a.backup'), passphrase: 'correct horse battery' };
  await call('backup.write', backup);
  await inbox.stop();
  await restoreInbox({ ...backup, home: inbox.home, replace: true });
  await inbox.restart();
  expect((await phone.rpc('tasks.list')).status).toBe(401);
  expect((await openLink(unopened.url)).status).toBe(401);
  expect(await call('devices.list', {})).toEqual([]);
});
