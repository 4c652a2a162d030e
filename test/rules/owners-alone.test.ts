import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { restoreInbox } from '../../src/service/restore.ts';
import { DAY, HOUR } from '../../src/shared/clock.ts';
import { startReceiver } from '../support/receiver.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { callerAt, eventually, scratchFolder, startTestService } from '../support/service.ts';
import { helpersFor, startInbox } from './support.ts';

test('no caller, webhook or relay learns of a rule, a label or a priority', async () => {
  const { ana, relay } = await startRelayedService();
  const { add, replying, notes } = helpersFor(ana);
  const [bo, receiver] = [await ana.contact(), await startReceiver()];
  await ana.call('webhooks.allow', { host: receiver.host });
  await add('from:bo', { name: 'Hush one', labels: ['Hush label'], priority: 'low' });
  await add('hours', { name: 'Hush two', ...(await replying()) });
  await add('offer', { name: 'Hush three', answer: { kind: 'decline' } });
  await inStep(ana);

  const seen = [];
  const hook = { taskPushNotificationConfig: { url: receiver.url } };
  for (const text of ['Hours?', 'An offer', 'Lunch?']) seen.push(await bo.send(text, {}, hook));
  const ids = seen.map(({ id }) => id);
  expect(await notes(ids[0])).toHaveLength(2);
  await ana.call('tasks.answer', { id: ids[2], kind: 'ask', text: 'When?' });
  await ana.call('reminders.set', { ids: [ids[2]], at: ana.clock.now() + HOUR });
  for (const state of ['COMPLETED', 'REJECTED', 'INPUT_REQUIRED'])
    await eventually(() => expect(JSON.stringify(receiver.requests)).toContain(state));

  seen.push(await bo.result('ListTasks', { historyLength: 10, includeArtifacts: true }));
  async function readAll() {
    for (const id of ids) seen.push(await bo.get(id), await bo.result('tasks/get', { id }));
  }
  await readAll();
  await ana.stop();
  await readAll();
  await relay.stop();
  expect(JSON.stringify([seen, receiver.requests])).not.toMatch(/hush|rule|priority|remind/i);
  expect(readFileSync(join(relay.data, 'relay.db'), 'latin1')).not.toContain('Hush');
});

test('a backup brings back rules, labels, saved searches, reminders and the away note, all at work', async () => {
  const { ana, bo, add, replying } = await startInbox();
  await add('from:bo', { labels: ['Bo'], priority: 'high' });
  await add('hours', await replying());
  await ana.call('searches.save', { name: 'His', query: 'label:bo' });
  const { id } = await bo.send('Lunch?');
  await ana.call('tasks.answer', { id, kind: 'ask', text: 'When?' });
  await ana.call('reminders.set', { ids: [id], at: ana.clock.now() + HOUR });
  await ana.call('outOfOffice.set', { until: ana.clock.now() + 7 * DAY, text: 'Hiking' });
  const lists = ['rules.list', 'labels.list', 'searches.list', 'searches.counts', 'outOfOffice.get'] as const;
  const before = await Promise.all(lists.map((name) => ana.call(name, {})));
  const backup = { path: join(scratchFolder(), 'backup'), passphrase: 'a long passphrase' };
  const { path } = await ana.call('backup.write', backup);
  await ana.stop();

  const home = scratchFolder();
  await restoreInbox({ ...backup, path, home, replace: false });
  const restored = await startTestService({ home, port: 0 });
  expect(await Promise.all(lists.map((name) => restored.call(name, {})))).toEqual(before);
  const caller = callerAt(restored.address, bo.key);
  expect(JSON.stringify(await caller.send('Hello'))).toContain('Hiking');
  expect(JSON.stringify(await caller.send('Hours?'))).toContain('From 9 to 5.');
  restored.clock.advance(2 * HOUR);
  await eventually(async () =>
    expect(await restored.call('reminders.list', { dueOnly: true })).toMatchObject([
      { id, labels: ['Bo'], priority: 'high' },
    ]),
  );
  expect(await helpersFor(restored).notes(id)).toHaveLength(2);
});
