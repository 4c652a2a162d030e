import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { cliJson, runCli, startCli } from '../support/cli.ts';
import { inStep } from '../support/relay.ts';
import { eventually, scratchFolder, startTestService } from '../support/service.ts';
import { arrivals, relayStatus } from './scenes.ts';

test('an operator invites, lists, limits, suspends and removes while the relay runs', async () => {
  const data = scratchFolder();
  const ana = await startTestService();
  const operate = (...words: string[]) => cliJson(data, 'relay', ...words, '--data', data);
  const { ready, kill } = await startCli(
    data,
    ['relay', 'serve', '--port=0', '--metrics-port=0', '--limit=Held-Messages=1'],
    {
      INTRAY_RELAY_DATA: data,
    },
  );
  const { code } = await operate('invite', '--handle', '@Ana', '--expires', '1h');
  expect(await cliJson(ana.home, 'connect', ready.url, '--invite', code)).toMatchObject({
    publicAddress: `${ready.url}/a2a/ana/main/`,
    relay: { state: 'connected' },
  });
  const bo = await ana.contact();
  await bo.send('live');
  expect(await operate('list')).toMatchObject([{ id: 'ana', state: 'connected', heldMessages: 0 }]);

  await operate('suspend', 'ANA');
  await eventually(async () => expect((await relayStatus(ana)).problem).toContain('has suspended ana'));
  await expect(bo.send('suspended')).rejects.toMatchObject({ status: 403 });
  await operate('resume', 'ana');
  ana.service.wake();
  await inStep(ana);

  await ana.stop();
  await bo.send('held');
  await expect(bo.send('one too many')).rejects.toMatchObject({ status: 429 });
  const metrics = await (await fetch(ready.metricsUrl)).text();
  expect(metrics).toContain('\nintray_relay_held_messages_total 1\n');
  expect(metrics).toContain('\nintray_relay_laptops 0\n');
  expect((await fetch(`${ready.url}/metrics`)).status).toBe(404);

  await expect(operate('remove', 'ana')).rejects.toThrow('add --force');
  expect((await runCli(data, ['relay', 'list', '--data', data])).stdout).toMatch(/^ana +away +1 /m);
  await operate('remove', 'ana', '--force');
  await expect(bo.send('removed')).rejects.toMatchObject({ status: 404 });

  const heir = await startTestService();
  await heir.call('relay.connect', { url: ready.url, invite: (await operate('invite')).code });
  await inStep(heir);
  expect(arrivals(heir)).toEqual([]);
  // Windows has no signals, and ends the process outright.
  expect(await kill('SIGTERM')).toBe(process.platform === 'win32' ? null : 0);
});

test.runIf(process.platform === 'linux')(
  'a relay whose disk fills acknowledges only what it stored, and recovers',
  async () => {
    const data = scratchFolder();
    const ana = await startTestService();
    const { ready, child } = await startCli(data, ['relay', 'serve', '--port=0', '--data', data]);
    const capFiles = (size: number | string) =>
      execFileSync('prlimit', [`--pid=${child.pid}`, `--fsize=${size}:`]);
    await ana.call('relay.connect', {
      url: ready.url,
      invite: (await cliJson(data, 'relay', 'invite', '--data', data)).code,
    });
    const bo = await ana.contact();
    await inStep(ana);
    await ana.stop();

    capFiles(1_000_000);
    const texts: string[] = [];
    const sendLatest = () => bo.send(texts.at(-1), { messageId: `m${texts.length}` });
    const fill = async () => {
      while (texts.push(`${texts.length} ${'x'.repeat(20_000)}`) < 100) await sendLatest();
    };
    await expect(fill()).rejects.toMatchObject({ status: 503 });
    capFiles('unlimited');
    await sendLatest();
    await ana.restart();
    await inStep(ana);
    expect(arrivals(ana)).toEqual(texts);
  },
);

test.each([
  [['serve', '--limit', 'held-bytes=lots'], 'a size such as 64MB'],
  [['serve', '--limit', 'held=5'], 'one of held-messages'],
  [['serve', '--public-url', 'http://relay.example'], 'must use https'],
  [['list'], 'holds no relay'],
])('relay %j names what is wrong', async (words, cause) => {
  const data = scratchFolder();
  expect(await runCli(data, ['relay', ...words, '--data', data])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(cause),
  });
});
