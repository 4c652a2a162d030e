import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { pausedForRestore, restorePauses } from '../../src/contract/pauses.ts';
import { DAY } from '../../src/shared/clock.ts';
import { forWindow, IntrayError } from '../../src/shared/errors.ts';
import { runCli } from '../support/cli.ts';
import { eventually, startTestService, storeSetting } from '../support/service.ts';

test('a lower day limit says how many tasks it would end, and a script must agree to that', async () => {
  const { call, clock, contact, home } = await startTestService();
  const bo = await contact();
  const [open, done] = [await bo.send('Open'), await bo.send('Done'), await bo.send('Also open')];
  await call('tasks.answer', { id: done.id, kind: 'reply', text: 'Yes' });
  clock.advance(5 * DAY);
  await bo.send('New');
  const preview = (limits: object) => call('settings.previewDayLimits', limits);
  expect(await preview({ unansweredDays: 3, retentionDays: 3 })).toEqual({ failed: 2, erased: 1 });
  expect(await preview({ unansweredDays: 6, requestDays: 1 })).toEqual({ failed: 0, erased: 0 });

  const set = (...words: string[]) => runCli(home, ['settings', 'set', 'unanswered-days', ...words]);
  expect(await set('3')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/fails 2 open tasks.*--yes/),
  });
  expect(await call('settings.get', {})).toMatchObject({ unansweredDays: 30 });
  expect((await set('6')).code).toBe(0);
  expect((await set('3', '--yes')).code).toBe(0);
  await eventually(async () => {
    clock.advance(1000);
    expect((await bo.get(open.id)).status.state).toBe('TASK_STATE_FAILED');
  });
});

test('the end of a restore leaves the owner’s own pauses, and ending its pauses one by one ends it too', async () => {
  const inbox = await startTestService();
  async function restore(before: object) {
    for (const [name, value] of Object.entries(pausedForRestore(before, 1)))
      storeSetting(inbox.home, name, value);
    await inbox.restart();
  }
  await restore({ respondersPaused: true });
  expect(await inbox.call('settings.endRestorePauses', {})).toMatchObject({
    respondersPaused: true,
    webhooksPaused: false,
    restoredAt: null,
  });

  await restore(pausedForRestore({}, 1));
  expect(restorePauses(await inbox.call('settings.set', { webhooksPaused: false }))).toEqual([
    'respondersPaused',
  ]);
  expect(restorePauses(await inbox.call('settings.set', { webhooksPaused: true }))).toEqual([
    'respondersPaused',
  ]);
  expect(await inbox.call('settings.set', { respondersPaused: false })).toMatchObject({ restoredAt: null });
});

test('the listener takes localhost, and no address or port that cannot work', async () => {
  const { call } = await startTestService();
  const other = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void other.close());
  await once(other, 'listening');
  const { port } = await call('settings.get', {});
  expect(await call('settings.set', { host: ' LocalHost ', port })).toMatchObject({ host: '127.0.0.1' });
  await expect(call('settings.set', { host: 'my laptop' })).rejects.toThrow(
    'give localhost or an IP address',
  );
  await expect(call('settings.set', { host: '192.0.2.7' })).rejects.toThrow(
    'not an address of this computer',
  );
  await expect(call('settings.set', { port: other.address().port })).rejects.toThrow('in use');
  expect(await call('settings.get', {})).toMatchObject({ host: '127.0.0.1', port });
});

test('a card keeps its skills’ modes, refuses a repeated id, and shows a closed door', async () => {
  const { call, stranger } = await startTestService();
  const skill = { id: 'a', name: 'A', description: '', inputModes: ['image/png'] };
  const setSkills = (skills: object[]) => call('agents.set', { agent: 'main', profile: { skills } });
  await expect(setSkills([skill, skill])).rejects.toThrow('two skills have the id "a"');
  await expect(setSkills([{ ...skill, inputMode: [] }])).rejects.toThrow('no field called inputMode');
  await setSkills([skill]);
  await stranger();
  await call('settings.set', { doorClosed: true });
  expect((await call('agents.previewCard', { agent: 'main' })).extended).toMatchObject({
    skills: [{ inputModes: ['image/png'] }],
    capabilities: { extensions: [{ params: { policy: 'contacts' } }, {}, { params: { requests: false } }] },
  });
});

test('a rotated key lasts as long as the old one, and trust lifts a block only when told to', async () => {
  const { call, clock, contact } = await startTestService();
  const bo = await contact('bo', { expiresAt: clock.now() + 30 * DAY });
  const { id } = await bo.send('Hello');
  clock.advance(10 * DAY);
  const { expiresAt } = await call('keys.rotate', { id: bo.keyId });
  expect((expiresAt - clock.now()) / DAY).toBeCloseTo(30);

  await call('contacts.set', { id: 'bo', trust: 'blocked' });
  await expect(call('contacts.trustSender', { id })).rejects.toThrow('would lift the block');
  await call('contacts.trustSender', { id, unblock: true });
  expect((await call('contacts.list', {}))[0].trust).toBe('trusted');
});

test('Activity counts a reply as answered, and not a decline', async () => {
  const { call, contact } = await startTestService();
  const bo = await contact();
  for (const kind of ['reply', 'decline'])
    await call('tasks.answer', { id: (await bo.send(kind)).id, kind, text: 'So it is' });
  expect(await call('activity.days', { days: 1 })).toMatchObject([{ received: 2, answered: 1 }]);
});

test('an error reaches the window with no flag, id or validator text', async () => {
  const { call, contact } = await startTestService();
  const { id } = await (await contact()).send('Hello');
  await call('tasks.answer', { id, kind: 'reply', text: 'Yes' });
  const shown = (attempt: Promise<unknown>) =>
    attempt.catch((error) => forWindow(IntrayError.fromJSON(error.toJSON())).message);
  expect(await shown(call('keys.create', { name: ' ' }))).toBe('This cannot be empty.');
  expect(await shown(call('keys.create', { name: 'bo' }))).toMatch(/Choose another name\.$/);
  expect(await shown(call('tasks.answer', { id, kind: 'reply', text: 'No' }))).toMatch(
    /^This task is already/,
  );
  expect(await shown(call('tasks.get', { id: crypto.randomUUID() }))).toBe('There is no such task.');
  await expect(call('keys.create', { name: 'bo' })).rejects.toThrow('--add-key');
});
