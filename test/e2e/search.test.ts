import { expect, test } from 'vitest';
import { openWindow, shows } from '../window/owner.ts';

test('search finds as the owner types, and filters narrow a folder', async () => {
  const ana = await openWindow();
  const bo = await ana.contact();
  const cy = await ana.contact('cy');
  await bo.send('Lunch\n\nThere is a new place by the river, and people say that its Crème brûlée is good.');
  await cy.send('Plans\n\n我们明天在北京开会。');
  await cy.send('Dessert\n\nIs creme fraiche all right?');
  await ana.hasRows(3);

  await ana.press('/');
  await ana.type('CREME');
  await ana.hasRows(2);
  await shows(ana.rows.locator('mark'), 'Crème');
  await ana.type(' from:bo');
  await ana.hasRows(1);
  await shows(ana.thread, 'by the river');

  const box = ana.page.getByRole('searchbox');
  await box.fill('北京');
  await shows(ana.rows.locator('mark'), '北京');
  await box.fill('"( AND * -');
  await box.fill('is:sideways');
  await shows(ana.page.getByRole('main'), 'After is: comes one of');

  await ana.press('Escape');
  await ana.hasRows(3);
  await ana.press('f');
  await ana.dialog.getByRole('option', { name: /^cy/ }).click();
  await ana.hasRows(2);
  await ana.button('Clear the filter: From cy').click();
  await ana.hasRows(3);
  expect(await ana.toast.innerText()).toBe('');
});
