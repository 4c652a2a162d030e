import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { restoreInbox } from '../../src/service/restore.ts';
import { DAY } from '../../src/shared/clock.ts';
import { arrivals, relayStatus, startCabled, stateOf, taskRecords } from '../relay/scenes.ts';
import { runCli } from '../support/cli.ts';
import { startReceiver } from '../support/receiver.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { eventually, scratchFolder, startTestService } from '../support/service.ts';

const slugsOf = async (ana) => (await ana.call('agents.list', {})).map(({ slug }) => slug);

test('the command says what will happen, then tells callers and keeps the mail', async () => {
  const [ana, receiver] = [await startTestService(), await startReceiver()];
  await ana.call('webhooks.allow', { host: receiver.host });
  const bo = await ana.contact();
  const open = await bo.send('Still open', {}, { taskPushNotificationConfig: { url: receiver.url } });
  const answered = await bo.send('About pelicans');
  const cli = (...words: string[]) => runCli(ana.home, ['agents', 'delete', 'Main', ...words]);
  expect((await cli('--yes')).stderr).toContain('main is your only agent');

  await ana.call('agents.create', { slug: 'home' });
  expect((await cli()).stderr).toMatch(
    /2 open tasks are declined[^]*2 tasks stay[^]*1 contact is removed[^]*home becomes[^]*Nothing was changed/,
  );
  await ana.call('responders.set', { agent: 'main', program: { kind: 'a2a', url: receiver.url } });
  await ana.call('tasks.answer', { id: answered.id, kind: 'reply', text: 'Yes', undoable: true });
  expect((await cli('--yes')).stdout).toContain('Its responder stops');
  expect((await receiver.received()).body).toContain('its agent was deleted');
  expect([stateOf(await bo.get(open.id)), stateOf(await bo.get(answered.id))]).toEqual([
    'REJECTED',
    'COMPLETED',
  ]);
  await expect(bo.send('More')).rejects.toThrow('has been deleted');
  expect((await cli('--yes')).stderr).toContain('has been deleted');

  expect(await ana.call('agents.list', {})).toMatchObject([{ slug: 'home', isDefault: true }]);
  expect(await ana.call('contacts.list', {})).toMatchObject([{ kind: 'anonymous', agent: 'home' }]);
  expect([await ana.call('keys.list', {}), await ana.call('responders.list', {})]).toEqual([[], []]);
  expect(await ana.call('tasks.counts', {})).toMatchObject({ inbox: 0, done: 2 });
  expect((await ana.asAgent()('tasks.list', { folder: 'all' })).items).toEqual([]);
  await eventually(async () =>
    expect((await ana.call('search.tasks', { query: 'pelicans' })).items).toHaveLength(1),
  );

  await ana.call('agents.create', { slug: 'main' });
  await expect(bo.send('To its namesake')).rejects.toThrow('main-deleted-');
  expect((await ana.call('tasks.list', { folder: 'all', agent: 'main' })).items).toEqual([]);
});

test('erasing goes on after a restart, and spares other agents and mail that the owner was not told of', async () => {
  const ana = await startTestService();
  const { id } = await ana.call('agents.create', { slug: 'shop' });
  const [bo, cy] = [await ana.contact('bo', { agent: 'shop' }), await ana.contact('cy')];
  const notes = join(ana.home, 'notes', id);
  mkdirSync(notes, { recursive: true });
  writeFileSync(join(notes, 'prices.md'), 'Ten each');
  const sent = [];
  while (sent.length < 250)
    sent.push(...(await Promise.all(Array.from({ length: 25 }, () => bo.send('Order')))));
  await cy.send('Other');
  const preview = await ana.call('agents.previewDeletion', { agent: 'shop' });
  expect(preview).toMatchObject({ tasks: 250, notesFolder: notes, nextDefault: null });
  await bo.send('Late');

  await ana.call('agents.delete', { agent: 'shop', eraseThrough: preview.through });
  expect(await ana.call('tasks.counts', {})).toMatchObject({ all: 1 });
  await ana.restart();
  await eventually(async () =>
    expect(await ana.call('tasks.counts', {})).toMatchObject({ inbox: 1, all: 2 }),
  );
  expect(arrivals(ana)).toEqual(['Other', 'Late']);
  expect(existsSync(notes)).toBe(false);
  expect(stateOf(await bo.get(sent[0].id))).toBe('REJECTED');
});

test('mail that the relay acknowledged still arrives, and a week later the relay has nothing of the agent', async () => {
  const { ana, relay, cable, reconnect } = await startCabled();
  await ana.call('agents.create', { slug: 'shop' });
  const bo = await ana.contact('bo', { agent: 'shop' });
  const first = await bo.send('Before');
  await inStep(ana);
  cable.cut();
  await eventually(async () => expect((await relayStatus(ana)).state).toBe('connecting'));
  const { through } = await ana.call('agents.previewDeletion', { agent: 'shop' });
  await ana.call('agents.delete', { agent: 'shop', eraseThrough: through });
  const held = await bo.send('Held');
  await eventually(() => expect(arrivals(ana)).toEqual([]));
  await reconnect();
  await eventually(() => expect(arrivals(ana)).toEqual(['Held']));

  await ana.stop();
  for (const { id } of [first, held]) expect(stateOf(await bo.get(id))).toBe('REJECTED');
  await expect(bo.send('Away')).rejects.toThrow('has been deleted');
  await ana.restart();
  await inStep(ana);
  ana.clock.advance(7 * DAY);
  await eventually(async () => {
    ana.service.wake();
    await inStep(ana);
    expect(taskRecords(relay)).toEqual([]);
  });
  await expect(bo.get(held.id)).rejects.toMatchObject({ status: 401 });
  expect(arrivals(ana)).toEqual(['Held']);
});

test('an older backup brings the agent back, but reopens no task and renews no key', async () => {
  const { ana } = await startRelayedService();
  await ana.call('agents.create', { slug: 'shop' });
  const bo = await ana.contact('bo', { agent: 'shop' });
  const { id } = await bo.send('Open');
  const backup = { path: join(scratchFolder(), 'intray.backup'), passphrase: 'correct horse battery' };
  await ana.call('backup.write', backup);
  await ana.call('agents.delete', { agent: 'shop' });
  await eventually(async () => expect(stateOf(await bo.get(id))).toBe('REJECTED'));
  expect(await slugsOf(ana)).toEqual(['main']);
  await ana.stop();

  const home = scratchFolder();
  await restoreInbox({ home, ...backup, replace: true });
  const restored = await startTestService({ home, port: 0 });
  await eventually(async () => expect((await relayStatus(restored)).behind).not.toBeNull());
  await restored.call('relay.resume', {});
  await inStep(restored);
  expect(await slugsOf(restored)).toEqual(['main', 'shop']);
  expect(stateOf(await bo.get(id))).toBe('REJECTED');
  expect((await restored.call('keys.list', {}))[0].expiresAt).toBeLessThanOrEqual(Date.now() + 7 * DAY);
});
