import { expect, test } from 'vitest';
import { openWindow, shows } from '../window/owner.ts';

test('the owner labels, prioritizes and saves a search by key, and can undo', async () => {
  const ana = await openWindow();
  const bo = await ana.contact();
  for (const text of ['Server is down', 'Invoice for May', 'Invoice for June'])
    await bo.send(text, {}, { returnImmediately: true });
  await ana.hasRows(3);
  const sidebar = ana.page.getByRole('group', { name: 'Labels and saved searches' });
  expect(await sidebar.count()).toBe(0);

  await ana.rows.first().click();
  await ana.press('Shift+J l');
  await ana.type('Bills');
  await ana.press('Enter');
  await shows(ana.toast, 'Added “Bills” to 2 tasks');
  await ana.button('Bills, 2').waitFor();

  await ana.press('j p');
  await ana.type('hi');
  await ana.press('Enter');
  await shows(ana.rows.first(), 'Server is down');
  await ana.press('z');
  await shows(ana.rows.last(), 'Server is down');

  await ana.button('Bills, 2').click();
  await ana.hasRows(2);
  await ana.press('l');
  await ana.type('bills');
  await ana.press('Enter');
  await ana.hasRows(1);
  await ana.press('z');
  await ana.hasRows(2);
  await ana.button('Inbox, 3').click();
  await ana.hasRows(3);

  await ana.press('/');
  await ana.type('label:bills june');
  await ana.press('ControlOrMeta+s');
  await ana.type('Summer');
  await ana.press('Enter');
  await ana.button('Bills, 2').click();
  await ana.button('More for this label').click();
  await ana.page.getByRole('menuitem', { name: 'Rename this label…' }).click();
  await ana.field('Name').fill('To pay');
  await ana.press('Enter');
  await ana.page.getByRole('heading', { name: 'To pay' }).waitFor();

  await ana.button('Summer, 1').click();
  await ana.hasRows(1);
  await ana.press('p');
  await ana.dialog.getByRole('option', { name: /^Low/ }).click();
  await ana.rows.getByRole('img', { name: 'Low priority' }).waitFor();
  expect(await ana.page.getByRole('searchbox').inputValue()).toBe('label:"To pay" june');
});
