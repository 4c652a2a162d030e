import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/shared/clock.ts';
import { startTestService } from '../support/service.ts';

async function startInbox() {
  const ana = await startTestService();
  const bo = await ana.contact();
  /** The task's state, after the jobs that are due have had their turn. */
  async function stateOf({ id }: { id: string }) {
    for (const theme of ['dark', 'light', 'dark'] as const) {
      await ana.call('settings.set', { theme });
      await bo.get(id);
    }
    return (await ana.call('tasks.get', { id })).state;
  }
  return { ana, bo, stateOf, clock: ana.clock };
}

test('a start 60 days ahead fails and deletes nothing', async () => {
  const { ana, bo, clock, stateOf } = await startInbox();
  await ana.call('settings.set', { retentionDays: 7 });
  const [open, done] = [await bo.send('Open'), await bo.send('Done')];
  await ana.call('tasks.answer', { id: done.id, kind: 'reply', text: 'Yes' });
  for (const step of [60 * DAY, -60 * DAY]) {
    await ana.stop();
    clock.jump(step);
    await ana.restart();
    clock.advance(20 * HOUR);
    expect([await stateOf(open), await stateOf(done)]).toEqual(['submitted', 'completed']);
  }
});

test('correcting a clock that was behind fails nothing', async () => {
  const { ana, bo, clock, stateOf } = await startInbox();
  clock.jump(-60 * DAY);
  const task = await bo.send('Hello');
  clock.jump(60 * DAY);
  ana.service.wake();
  expect(await stateOf(task)).toBe('submitted');
});

test('old tasks and snapshots go after a day of running, counted across restarts', async () => {
  const { ana, bo, clock, stateOf } = await startInbox();
  const task = await bo.send('Hello');
  const snapshot = join(ana.home, 'snapshots', 'inbox-format-8.db');
  mkdirSync(join(ana.home, 'snapshots'));
  writeFileSync(snapshot, 'old mail');
  for (let session = 0; session < 3; session++) {
    await ana.stop();
    clock.jump(31 * DAY);
    await ana.restart();
    expect([await stateOf(task), existsSync(snapshot)]).toEqual(['submitted', true]);
    clock.advance(9 * HOUR);
  }
  await expect.poll(async () => [await stateOf(task), existsSync(snapshot)]).toEqual(['failed', false]);
});

test('lists keep the order of arrival through wrong clocks, and a misdated task holds up no expiry', async () => {
  const { ana, bo, clock, stateOf } = await startInbox();
  async function listed(cursor?: string) {
    const { items, next } = await ana.call('tasks.list', { folder: 'all', limit: 2, cursor });
    return [...items.map((task) => task.subject), ...(next ? await listed(next) : [])];
  }
  clock.jump(400 * DAY);
  const ahead = await bo.send('Ahead');
  await ana.stop();
  clock.jump(-400 * DAY);
  await ana.restart();
  const right = await bo.send('Right');
  clock.jump(-HOUR);
  await bo.send('Behind');
  expect(await listed()).toEqual(['Behind', 'Right', 'Ahead']);
  await ana.call('tasks.answer', { id: ahead.id, kind: 'update', text: 'Soon' });
  await bo.send('Last');
  expect(await listed()).toEqual(['Last', 'Ahead', 'Behind', 'Right']);

  clock.advance(31 * DAY);
  await expect.poll(() => stateOf(right)).toBe('failed');
});
