import { expect, test } from 'vitest';
import { DAY } from '../../src/shared/clock.ts';
import { openWindow, shows } from './owner.ts';

test('the window replies to many with one undo, reminds, and sets an away note', async () => {
  const ana = await openWindow();
  const { call, page } = ana;
  const bo = await ana.contact();
  const tasks = [];
  for (const text of ['When do you open?', 'Opening time?', 'When do you shut?'])
    tasks.push(await bo.send(text));
  await ana.hasRows(3);
  await ana.rows.first().click();
  await ana.press('ControlOrMeta+a');
  await shows(page.getByRole('toolbar', { name: 'Selected tasks' }), '3 selected');
  await ana.press('r');
  await ana.dialog.getByRole('textbox').fill('At nine.');
  await bo.send('On Sunday', { taskId: tasks[2].id });
  await shows(ana.dialog, /Reply to 2 tasks[^]*To bo[^]*When do you shut\?\s+It has changed/);
  await ana.press('ControlOrMeta+Enter');
  await shows(ana.toast, 'Replied to 2 tasks. Left out 1');
  await ana.toast.getByRole('button', { name: 'Undo' }).click();
  await ana.hasRows(3);

  const { id } = tasks[0];
  await call('tasks.answer', { id, kind: 'ask', text: 'Which shop?' });
  await page.getByRole('button', { name: /^Waiting for them/ }).click();
  await ana.hasRows(1);
  await ana.rows.first().click();
  await ana.press('Shift+H');
  await ana.dialog.getByRole('combobox').fill('In 3 days');
  await ana.press('Enter');
  await shows(ana.thread, 'Reminder if there is no answer by');
  expect(((await call('tasks.get', { id })).reminder.at - Date.now()) / DAY).toBeCloseTo(3, 1);
  await page.getByRole('button', { name: /^Inbox/ }).click();
  await call('reminders.set', { ids: [id], at: Date.now() + 2000 });
  await shows(page.getByRole('status'), 'No answer from bo');
  await ana.button('Open').click();
  await shows(ana.thread, 'there has been no answer');

  await ana.openSettings('General');
  await ana.button('Set hours').click();
  await ana.field('To').fill('06:30');
  await ana.dialog.getByRole('button', { name: 'Save' }).click();
  await ana.button('Turn off').waitFor();
  expect((await call('settings.get', {})).quietHours).toBe('22:00-06:30');
  await ana.button('Set date').click();
  await ana.field('Note').fill('Hiking');
  await ana.button('Turn on').click();
  await shows(page.getByRole('status'), 'You are away until');
  expect(JSON.stringify(await bo.send('Hello?'))).toContain('Hiking');
  await ana.button('I’m back').click();
  await expect.poll(async () => (await call('outOfOffice.get', {})).note).toBeNull();
});

test('a typed label is made, and one that only contains it is not chosen', async () => {
  const ana = await openWindow();
  const { id } = await (await ana.contact()).send('Invoice');
  await ana.call('tasks.label', { ids: [id], add: ['unpaid'] });
  await ana.rows.first().click();
  await ana.press('l');
  await ana.dialog.getByRole('combobox').fill('paid');
  await shows(ana.dialog, /New label “paid”\s+unpaid/);
  await ana.press('Enter');
  await expect.poll(async () => (await ana.call('tasks.get', { id })).labels).toEqual(['paid', 'unpaid']);
});
