// The built commands behind deploy/Caddyfile, over real TLS on loopback.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { fetch } from 'undici';
import { expect, test } from 'vitest';
import { MB } from '../../src/shared/limits.ts';
import { envelope, gist } from '../a2a/conformance/http.ts';
import { freePort, startCaddy } from '../support/caddy.ts';
import { cliJson, runCli, startCli } from '../support/cli.ts';
import { eventually, scratchFolder, textMessage } from '../support/service.ts';
import { stateOf } from './scenes.ts';

test('behind Caddy: the tunnel, files, live and resumed streams, and a log with no keys', async () => {
  const [home, data] = [scratchFolder(), scratchFolder()];
  const domain = `localhost:${await freePort()}`;
  const relay = await startCli(home, [
    'relay',
    'serve',
    '--port=0',
    `--data=${data}`,
    `--public-url=${domain}`,
    '--trust-proxy',
  ]);
  const shipped = readFileSync(join(import.meta.dirname, '../../deploy/Caddyfile'), 'utf8');
  const { authority, dispatcher, log } = await startCaddy(
    shipped.replace('5s', '1ms'),
    `https://${domain}/healthz`,
    { RELAY_DOMAIN: domain, RELAY_UPSTREAM: new URL(relay.ready.url).host },
  );
  const { code } = await cliJson(home, 'relay', 'invite', '--data', data);

  const untrusting = await startCli(home, ['serve', '--handle', 'ana']);
  expect((await runCli(home, ['connect', domain, '--invite', code])).stderr).toContain(
    'certificate is not trusted',
  );
  await untrusting.kill();
  const startLaptop = () => startCli(home, ['serve'], { NODE_EXTRA_CA_CERTS: authority });
  const laptop = await startLaptop();
  await cliJson(home, 'connect', domain, '--invite', code);
  const { address, key } = await cliJson(home, 'keys', 'create', 'bo');
  expect(address).toBe(`https://${domain}/a2a/ana/main/`);
  expect((await runCli(home, ['doctor'])).stdout).toMatch(/^ok +Public address +https:/m);

  const post = (method: string, params: unknown) =>
    fetch(address, {
      dispatcher,
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-agent-api-key': key },
      body: JSON.stringify(envelope(method, params)),
    });
  async function* stream(text: string) {
    const { body } = await post('SendStreamingMessage', { message: textMessage(text) });
    for await (const line of createInterface(Readable.fromWeb(body)))
      if (line.startsWith('data: ')) yield JSON.parse(line.slice(6)).result;
  }
  const raw = randomBytes(5 * MB).toString('base64');
  const sent: any = await (
    await post('SendMessage', { message: textMessage('', { parts: [{ raw }] }) })
  ).json();
  const read: any = await (await post('GetTask', { id: sent.result.task.id })).json();
  expect(read.result.history[0].parts[0].raw === raw).toBe(true);

  const live = stream('Live');
  const { id } = (await live.next()).value.task;
  await cliJson(home, 'reply', id, '--text', 'Here');
  expect((await Array.fromAsync(live)).map(gist)).toEqual(['artifact Here', 'status COMPLETED']);

  await laptop.kill('SIGTERM');
  expect(stateOf(((await (await post('GetTask', { id })).json()) as any).result)).toBe('COMPLETED');
  const resumed = stream('Away');
  const held = (await resumed.next()).value.task;
  await startLaptop();
  await eventually(() => cliJson(home, 'reply', held.id, '--text', 'Back'));
  expect((await Array.fromAsync(resumed)).map(gist)).toEqual(['artifact Back', 'status COMPLETED']);

  await relay.kill();
  await fetch(`${address}tasks/${id}`, { dispatcher, headers: { 'x-agent-api-key': key } });
  await eventually(() => expect(log()).toContain('"status":502'));
  expect([key, id].filter((secret) => log().includes(secret))).toEqual([]);
});
