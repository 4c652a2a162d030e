import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LIMITS, MB } from '../../src/shared/limits.ts';
import { DAY, HOUR, MINUTE } from '../../src/shared/clock.ts';
import { startTestService } from '../support/service.ts';

test('an unanswered task fails with the reason, counted from its last message, across a restart', async () => {
  const { call, clock, contact, stop, restart } = await startTestService();
  const bo = await contact();
  const [ignored, updated] = [await bo.send('One'), await bo.send('Two')];
  clock.advance(20 * DAY);
  await call('tasks.answer', { id: updated.id, kind: 'update', text: 'Soon' });
  await stop();
  clock.advance(11 * DAY);
  await restart();
  clock.advance(DAY);
  await expect.poll(async () => (await bo.get(ignored.id)).status.state).toBe('TASK_STATE_FAILED');
  expect((await bo.get(ignored.id)).status.message.parts[0].text).toMatch(/nobody answered it for 30 days/);
  expect((await bo.get(updated.id)).status.state).toBe('TASK_STATE_WORKING');
});

test('finished tasks are kept until the owner sets a retention', async () => {
  const { call, clock, contact } = await startTestService();
  const bo = await contact();
  const old = await bo.send('Old');
  await call('tasks.answer', { id: old.id, kind: 'reply', text: 'Done' });
  clock.advance(4000 * DAY);
  const open = await bo.send('Open');
  expect(await call('tasks.counts', {})).toMatchObject({ all: 2 });
  await call('settings.set', { retentionDays: 90 });
  await expect
    .poll(async () => (await call('tasks.list', { folder: 'all' })).items.map(({ id }) => id))
    .toEqual([open.id]);
});

test('deleting a task frees its space and leaves its words in no file, and a retry does not bring it back', async () => {
  const { call, contact, home } = await startTestService();
  const bo = await contact();
  const marker = 'zanzibarquokka';
  const message = {
    messageId: 'once',
    parts: [
      { text: marker },
      { raw: Buffer.alloc(3 * MB, marker).toString('base64'), filename: `${marker}.txt` },
    ],
  };
  const { id } = await bo.send('', message);
  await call('composer.save', { id, kind: 'reply', text: marker });
  expect((await call('search.tasks', { query: marker })).items).toHaveLength(1);
  const files = () =>
    readdirSync(home, { recursive: true, encoding: 'utf8' })
      .map((name) => join(home, name))
      // Closing a file in this process would drop SQLite's lock on it.
      .filter((path) => statSync(path).isFile() && !/lock$|-shm$/.test(path));
  const holders = () => files().filter((path) => readFileSync(path).includes(marker));

  await call('tasks.delete', { ids: [id] });
  await expect.poll(() => statSync(join(home, 'inbox.db-wal')).size).toBe(0);
  await expect.poll(holders).toEqual([]);
  expect(statSync(join(home, 'inbox.db')).size).toBeLessThan(MB);

  expect(await bo.send('', message)).toMatchObject({ id, status: { state: 'TASK_STATE_REJECTED' } });
  expect(await bo.get(id)).toMatchObject({ id, status: { state: 'TASK_STATE_REJECTED' } });
  await expect(bo.result('CancelTask', { id })).rejects.toMatchObject({ code: -32_002 });
  expect(await call('tasks.counts', {})).toMatchObject({ all: 0 });
});

test('a snoozed task comes back unread at its time, or when its sender writes', async () => {
  const { call, clock, contact } = await startTestService();
  const bo = await contact();
  const ids = [(await bo.send('One')).id, (await bo.send('Two')).id];
  await call('tasks.mark', { ids, unread: false });
  await expect(
    call('tasks.snooze', { ids, until: clock.now() + LIMITS.unansweredDays * DAY }),
  ).rejects.toThrow(/expires on/);
  await call('tasks.snooze', { ids, until: clock.now() + DAY });
  await bo.send('Still there?', { taskId: ids[1] });
  expect(await call('tasks.counts', {})).toMatchObject({ snoozed: 1, waiting: 1 });
  clock.advance(DAY);
  await expect
    .poll(() => call('tasks.get', { id: ids[0] }))
    .toMatchObject({ bucket: 'waiting', unread: true });
});

test("a clock that is set back does not reorder a task's changes or lock a caller out", async () => {
  const { call, clock, contact } = await startTestService();
  const bo = await contact('bo', { sendsPerMinute: 60, readsPerMinute: 600 });
  const task = await bo.send('Before');
  clock.advance(-365 * DAY);
  await call('tasks.answer', { id: task.id, kind: 'reply', text: 'After' });
  expect((await bo.get(task.id)).status.timestamp >= task.status.timestamp).toBe(true);
  expect((await bo.send('Again')).status.state).toBe('TASK_STATE_SUBMITTED');
});

test('an idle inbox has no timer due within the hour', async () => {
  const { call, clock, contact } = await startTestService();
  const bo = await contact('bo', { sendsPerMinute: 60 });
  await bo.send('Open');
  await call('tasks.answer', { id: (await bo.send('Finished')).id, kind: 'reply', text: 'Done' });
  await call('search.tasks', { query: 'open' });
  clock.advance(10 * MINUTE);
  await expect.poll(() => Math.min(...clock.timersDueIn())).toBeGreaterThan(HOUR);
});

test('activity counts each day, with the time to a first answer', async () => {
  const { call, clock, contact, restart } = await startTestService();
  clock.advance(new Date().setHours(36, 0, 0, 0) - Date.now());
  clock.freeze();
  const bo = await contact();
  const [first] = [await bo.send('One'), await bo.send('Two')];
  clock.advance(DAY);
  await call('tasks.answer', { id: first.id, kind: 'update', text: 'Soon' });
  await call('tasks.answer', { id: first.id, kind: 'reply', text: 'Done' });
  await restart();
  expect(await call('activity.days', { days: 3 })).toMatchObject([
    { received: 0, answered: 0, answerMs: null },
    { received: 2, answered: 0, answerMs: null },
    { received: 0, answered: 1, answerMs: DAY },
  ]);
});

test('an upload outlasts other deletions, and goes with a task that was made from it', async () => {
  const { call, contact, home } = await startTestService();
  const bo = await contact();
  const post = async (path: string, body: string, type: string) =>
    (
      await fetch(bo.address + path, {
        method: 'POST',
        headers: { authorization: `Bearer ${bo.key}`, 'content-type': type },
        body,
      })
    ).json();
  const content = 'piece '.repeat(300_000);
  const attachments = [await post('v1/files', content, 'text/plain')];
  const invoke = () =>
    post('v1/invoke', JSON.stringify({ message: 'See this', attachments }), 'application/json');
  await call('tasks.delete', { ids: [(await bo.send('Another')).id] });
  await expect.poll(() => statSync(join(home, 'inbox.db-wal')).size).toBe(0);

  const invoked = invoke();
  await expect.poll(async () => (await call('tasks.counts', {})).inbox).toBe(1);
  const [{ id }] = (await call('tasks.list', {})).items;
  expect(atob((await bo.get(id)).history[0].parts[1].raw) === content).toBe(true);
  await call('tasks.delete', { ids: [id] });
  await invoked;
  expect((await invoke()).error.message).toMatch(/Upload it again/);
  await expect
    .poll(() => statSync(join(home, 'inbox.db')).size + statSync(join(home, 'inbox.db-wal')).size)
    .toBeLessThan(MB);
});
