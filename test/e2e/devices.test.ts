// Pairing as an owner does it, with the built app and command.
import { readFileSync } from 'node:fs';
import jsQR from 'jsqr';
import { PNG } from 'pngjs';
import { fetch } from 'undici';
import { expect, test } from 'vitest';
import { CONTENT_POLICY } from '../../src/contract/content-policy.ts';
import { credentialIn, openLink, send } from '../devices/support.ts';
import { freePort, startCaddy } from '../support/caddy.ts';
import { cliJson, runCli, startCli } from '../support/cli.ts';
import { callerAt, scratchFolder } from '../support/service.ts';
import { openWindow, shows } from '../window/owner.ts';

/** Reads the code as a camera would on a dark terminal, where each character is two squares. */
function scanTerminal(printed: string) {
  const lines = printed.split('\n').filter((line) => /^[█▀▄]/.test(line));
  const rows = lines.flatMap((line) =>
    ['▀', '▄'].map((half) => Array.from(line, (one) => one === '█' || one === half)),
  );
  const SCALE = 4;
  const pixels = rows.flatMap((row) =>
    Array(SCALE)
      .fill(row.flatMap((isLit) => Array(4 * SCALE).fill(isLit ? 255 : 0)))
      .flat(),
  );
  return jsQR(Uint8ClampedArray.from(pixels), rows[0].length * SCALE, rows.length * SCALE)?.data;
}

test("the manual's steps for Caddy: pair by the QR code, load the page, follow events, revoke", async () => {
  const home = scratchFolder();
  await startCli(home, ['serve']);
  const { webPort } = await cliJson(home, 'settings', 'set', 'web-port', '0');
  const domain = `localhost:${await freePort()}`;
  const origin = `https://${domain}`;
  await cliJson(home, 'settings', 'set', 'web-url', origin);
  const [, documented] = /```caddyfile\n(.*?)```/s.exec(readFileSync('docs/devices.md', 'utf8'));
  const caddyfile = documented.replace('inbox.example.org', domain).replace('4180', webPort);
  const { dispatcher } = await startCaddy(`{\n}\n${caddyfile}`, origin);
  const get = (path: string, headers = {}) => fetch(origin + path, { dispatcher, headers });

  const { stdout } = await runCli(home, ['devices', 'add', 'phone']);
  const url = scanTerminal(stdout);
  expect(stdout).toContain(`\n${url}\n`);
  const page = await fetch(url, { dispatcher });
  expect(page.headers.get('content-security-policy')).toContain(CONTENT_POLICY);
  const script = await get(/\/assets\/[^"]+\.js/.exec(await page.text())[0]);
  expect(Object.fromEntries(script.headers)).toMatchObject({
    'content-type': 'text/javascript',
    'content-encoding': 'gzip',
    'cache-control': expect.stringContaining('immutable'),
  });
  expect((await script.text()).length).toBeGreaterThan(0);
  expect((await get('/', { 'if-none-match': page.headers.get('etag') })).status).toBe(304);
  for (const path of ['/.sources', '/assets/../../cli/intray.js', '/..%2fcli%2fintray.js'])
    expect((await send(`http://127.0.0.1:${webPort}`, path)).status, path).toBe(404);

  const body = JSON.stringify({ code: url.split('=')[1] });
  const paired = await fetch(`${origin}/pair`, { dispatcher, method: 'POST', body, headers: { origin } });
  const credential = credentialIn({
    headers: Object.fromEntries(paired.headers),
    json: String(await paired.json()),
  });
  let events = '';
  const ended = (await get('/events', credential)).body
    .pipeTo(new WritableStream({ write: (bytes) => void (events += Buffer.from(bytes).toString()) }))
    .catch(() => {});
  const { address, key } = await cliJson(home, 'keys', 'create', 'bo');
  await callerAt(address, key).send('Lunch?');
  await expect.poll(() => events).toContain('Lunch?');
  expect((await runCli(home, ['devices', 'list'])).stdout).toMatch(/\d\d:\d\d +paired +phone/);
  await cliJson(home, 'devices', 'revoke', 'phone');
  await ended;
  expect((await get('/events', credential)).status).toBe(401);
});

test('Settings pairs a device by its QR code, gives it the right to accept hooks, and revokes it', async () => {
  const ana = await openWindow();
  await ana.openSettings('Devices');
  await ana.button('Pair a device').click();
  await ana.field('Name').fill('Phone');
  await ana.press('Enter');
  const picture = PNG.sync.read(await ana.page.getByRole('img', { name: 'QR code' }).screenshot());
  const url = jsQR(new Uint8ClampedArray(picture.data), picture.width, picture.height).data;
  await shows(ana.dialog, url);
  expect(await (await fetch(url)).text()).toContain('<title>Intray</title>');
  await openLink(url);
  await shows(ana.toast, 'Paired Phone');

  await ana.page.getByRole('switch', { name: 'Accept permission requests on Phone' }).click();
  await expect.poll(() => ana.call('devices.list', {})).toMatchObject([{ mayAcceptHooks: true }]);
  await ana.button('Revoke Phone').click();
  await ana.button('Revoke').click();
  await expect.poll(() => ana.call('devices.list', {})).toEqual([]);
});
