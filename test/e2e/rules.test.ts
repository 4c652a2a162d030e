import { expect, test } from 'vitest';
import { openWindow, shows } from '../window/owner.ts';

test('the owner makes rules from a task and a search, and then manages them', async () => {
  const ana = await openWindow();
  const bo = await ana.contact('Bo "B" Lee');
  await ana.call('savedReplies.save', { name: 'Hours', text: 'From 9 to 5.' });
  await (await ana.contact('cy')).send('What are your opening hours?');
  await bo.send('Invoice 41');
  await ana.hasRows(2);
  const match = ana.field('When a new task matches');
  const preview = ana.page.getByRole('region', { name: 'Tasks that it would have caught' });
  const titles = async () => (await ana.call('rules.list', {})).map((rule) => rule.name || rule.match);

  await ana.rows.first().click();
  await ana.button('More actions').click();
  await ana.page.getByRole('menuitem', { name: 'Make a rule from this' }).click();
  await shows(preview, /1 of the last 2 tasks[^]*Invoice 41/);
  await match.fill('form:bo');
  await shows(preview, 'form: is not an operator');
  await match.fill('from:bo');
  await ana.button('Add the rule').click();
  await shows(ana.dialog, 'The rule does nothing');
  await ana.field('Labels').fill('billing, Q1');
  await ana.field('Priority').selectOption('high');
  await ana.field('Name').fill('Bills');
  await ana.button('Add the rule').click();
  await shows(ana.toast, 'will act on new tasks');
  await bo.send('Invoice 42');
  await ana.rows.filter({ hasText: 'Invoice 42' }).click();
  await shows(ana.thread, 'The rule “Bills” labelled it “billing” and “Q1” and gave it high priority');

  await ana.press('/');
  await ana.type('hours');
  await ana.hasRows(1);
  await ana.button('Make a rule from this search').click();
  await ana.field('Then').selectOption('reply');
  await ana.field('Saved reply').waitFor();
  await ana.button('Add the rule').click();
  await expect.poll(titles).toEqual(['Bills', 'hours']);
  expect((await bo.send('Hours?')).artifacts[0].parts).toEqual([{ text: 'From 9 to 5.' }]);

  await ana.openSettings('Rules');
  await ana.button('More for hours').click();
  await ana.page.getByRole('menuitem', { name: 'Move up' }).click();
  await expect.poll(titles).toEqual(['hours', 'Bills']);
  await ana.page.getByRole('switch', { name: 'Use Bills' }).click();
  await ana.button('Edit Bills').click();
  await ana.field('Then').selectOption('snooze');
  await ana.button('Save').click();
  await shows(ana.page.getByRole('main'), 'snooze it for 1 day');
  await ana.button('More for hours').click();
  await ana.page.getByRole('menuitem', { name: 'Delete' }).click();
  await ana.button('Delete').click();
  await expect
    .poll(() => ana.call('rules.list', {}))
    .toMatchObject([{ isOn: false, labels: ['billing', 'Q1'] }]);
});
