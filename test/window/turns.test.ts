import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script } from '../agents/support.ts';
import { openWindow, shows, whenState } from './owner.ts';

test('a draft names its notes, its approval allows turns, and a sent answer becomes a note', async () => {
  const ana = await openWindow();
  const { call } = ana;
  const bo = await ana.contact();
  const program = script(`say({ intray: 'ask', text: 'Plums are 4 a kilo. How many?' })`);
  await call('responders.set', { agent: 'main', program });
  writeFileSync(join((await call('notes.list', {})).folder, 'prices.md'), 'Plums: 4 a kilo');
  const { id } = await bo.send('What do plums cost?', {}, { returnImmediately: true });
  await ana.rows.first().click();
  await shows(ana.pane, 'Given your notes: prices.md');
  await ana.button('Allow turns…').click();
  await ana.field('Further messages').fill('2');
  await ana.press('Enter');
  await whenState(bo, id, 'INPUT_REQUIRED');
  await ana.press('g w');
  await ana.rows.first().click();
  await shows(ana.thread, '2 more messages');
  await ana.button('Keep as a note').click();
  await shows(ana.toast, 'may learn');
  expect((await call('notes.list', {})).notes).toHaveLength(2);
  await ana.button('Stop').click();
  await expect.poll(async () => (await call('tasks.get', { id })).allowance).toBe(0);
});
