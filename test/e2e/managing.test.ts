import { expect, test } from 'vitest';
import { callerAt } from '../support/service.ts';
import { openWindow, shows } from '../window/owner.ts';

test('an agent is made and described, and a contact’s trust and keys are managed', async () => {
  const ana = await openWindow();
  const main = ana.page.getByRole('main');

  await ana.press('g n');
  await ana.button('New agent').click();
  await ana.type('Support');
  await ana.press('Enter');
  await shows(main, '/a2a/ana/support/');
  await ana.field('Who may see the card').selectOption('public');
  await shows(main, 'Anyone can read the whole card');
  await ana.page.getByRole('tab', { name: 'Card' }).click();
  await ana.button('Add a skill').click();
  await ana.type('Refunds');
  await shows(ana.page.getByRole('tabpanel', { name: 'With no key' }), '"name": "Refunds"');
  await ana.button('Save card').click();
  await shows(ana.toast, 'Card saved');

  const bo = await ana.contact('bo', { agent: 'support' });
  const card = await (await fetch(`${bo.address}.well-known/agent-card.json`)).json();
  expect(card.skills).toMatchObject([{ id: 'refunds', name: 'Refunds' }]);

  await ana.button('Contacts').click();
  await ana.field('Trust').selectOption('screened');
  await shows(ana.toast, 'bo is screened');
  await bo.send('Held back');
  await ana.button('Requests, 1').waitFor();

  await ana.button('Rotate').click();
  await ana.field('The old key stops').selectOption('At once');
  await ana.button('Make a new key').click();
  await ana.page.getByRole('tab', { name: 'Key' }).click();
  const key = await ana.dialog.locator('pre').innerText();
  await ana.press('Escape');
  await callerAt(bo.address, key).send('With the new key');
  await expect(bo.send('With the old key')).rejects.toMatchObject({ status: 401 });

  await ana.button('Refusals').click();
  await shows(ana.page.getByRole('row'), /bo[^]*revoked/);
});
