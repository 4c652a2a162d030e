import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { restoreInbox } from '../../src/service/restore.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { scratchFolder, startTestService, storeSetting } from '../support/service.ts';

const NOW = { returnImmediately: true };
const passphrase = 'correct horse';

test('a backup taken under load moves the address, keys, history and held mail to a new laptop', async () => {
  const { ana: old, publicAddress } = await startRelayedService();
  const [bo, busy] = [await old.contact('bo'), await old.contact('busy')];
  const photo = Buffer.alloc(3_000_000, 'photo').toString('base64');
  const open = await bo.send('', { parts: [{ text: 'Is the venue booked?' }, { raw: photo }] }, NOW);

  const acknowledged: string[] = [];
  let isLoaded = true;
  const senders = Array.from({ length: 4 }, async () => {
    while (isLoaded) acknowledged.push((await busy.send('more work', {}, NOW)).id);
  });
  await expect.poll(() => acknowledged.length).toBeGreaterThan(20);
  const before = [...acknowledged];
  const shares: number[] = [];
  old.service.listen((event) => event.type === 'progress' && shares.push(event.done / event.total));
  const path = join(scratchFolder(), 'ana.backup');
  await old.call('backup.write', { path, passphrase });
  isLoaded = false;
  await Promise.all(senders);
  expect(acknowledged.length).toBeGreaterThan(before.length);
  expect(shares).toEqual(shares.toSorted((a, b) => a - b));
  expect([shares[0], shares.at(-1)]).toEqual([0, 1]);

  await inStep(old);
  await old.stop();
  const held = await bo.send('Sent while you moved house', {}, NOW);

  const home = scratchFolder();
  expect(await restoreInbox({ home, path, passphrase, replace: false })).toEqual({ replaced: null });
  const ana = await startTestService({ home, port: 0 });
  // Mail went on arriving during the backup, so it may be behind.
  await ana.call('relay.resume', {});
  await inStep(ana);
  expect((await ana.call('status.get', {})).publicAddress).toBe(publicAddress);

  // One moment's state: all that was acknowledged before, with counts that agree with the rows.
  const listed: string[] = [];
  for (let cursor: string | undefined, isFirst = true; isFirst || cursor; isFirst = false) {
    const page = await ana.call('tasks.list', { limit: 1000, cursor });
    listed.push(...page.items.map(({ id }) => id));
    cursor = page.next ?? undefined;
  }
  expect(listed).toEqual(expect.arrayContaining([...before, open.id, held.id]));
  expect((await ana.call('tasks.counts', {})).inbox).toBe(listed.length);
  expect((await ana.call('search.tasks', { query: 'venue' })).items).toMatchObject([{ id: open.id }]);

  await ana.call('tasks.answer', { id: open.id, kind: 'reply', text: 'Booked.' });
  const answered = await bo.get(open.id);
  expect(answered.artifacts[0].parts).toEqual([{ text: 'Booked.' }]);
  expect(answered.history[0].parts[1].raw === photo).toBe(true);

  await old.restart();
  await expect
    .poll(async () => (await old.call('status.get', {})).relay)
    .toMatchObject({ stopped: true, problem: expect.stringContaining('restored') });
  const later = await bo.send('And the catering?', {}, NOW);
  expect(await ana.call('tasks.get', { id: later.id })).toMatchObject({ subject: 'And the catering?' });
  await expect(old.call('tasks.get', { id: later.id })).rejects.toThrow('no task');
});

test('a pending webhook delivery is restored, and waits until the owner resumes', async () => {
  const received = [];
  const receiver = createServer((request, response) => {
    void json(request).then((body) => response.end(void received.push(body)));
  }).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  onTestFinished(() => receiver.close().closeAllConnections());
  const host = `127.0.0.1:${(receiver.address() as { port: number }).port}`;

  const old = await startTestService();
  await old.call('webhooks.allow', { host });
  const webhook = { taskPushNotificationConfig: { url: `http://${host}/hook` } };
  const { id } = await (await old.contact()).send('Ping me', {}, { ...NOW, ...webhook });
  await old.call('settings.set', { webhooksPaused: true });
  storeSetting(old.home, 'host', '192.0.2.7');
  await old.call('tasks.answer', { id, kind: 'reply', text: 'Pong' });
  const path = join(scratchFolder(), 'ana.backup');
  await old.call('backup.write', { path, passphrase });
  await old.stop();

  const home = scratchFolder();
  await restoreInbox({ home, path, passphrase, replace: false });
  const ana = await startTestService({ home, port: 0 });
  expect(await ana.call('settings.get', {})).toMatchObject({
    webhooksPaused: true,
    respondersPaused: true,
    restoredAt: expect.any(Number),
    // This machine does not have the old one's address.
    host: '127.0.0.1',
  });
  expect(received).toEqual([]);
  await ana.call('settings.set', { webhooksPaused: false });
  await expect.poll(() => JSON.stringify(received)).toContain('Pong');
});
