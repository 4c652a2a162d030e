import { expect, test } from 'vitest';
import { startTestRelay } from '../support/relay.ts';
import { eventually, startTestService } from '../support/service.ts';
import { openWindow, shows } from '../window/owner.ts';

test('the owner joins a relay by its link, accepts one friend, invites another, and deletes an agent', async () => {
  const [relay, ana, bo, cy] = await Promise.all([
    startTestRelay(),
    openWindow(),
    startTestService({ handle: 'bo' }),
    startTestService({ handle: 'cy' }),
  ]);
  const main = ana.page.getByRole('main');
  const confirm = (name: string) => ana.dialog.getByRole('button', { name, exact: true }).click();
  await Promise.all([relay.join(bo), relay.join(cy)]);

  await ana.button('Take requests').click();
  await ana.button('Add a contact').click();
  await shows(ana.dialog, 'only one direction can work');
  await confirm('Get an address');
  await shows(main, /A friend’s relay[^]*Your own relay[^]*Your own tunnel/);
  await ana.field('Invitation link').fill(`${relay.url}/join#${await relay.invite()}`);
  await ana.field('Your handle there').fill('Anna');
  await ana.button('Connect').click();
  await shows(main, `${relay.url}/a2a/anna/main/`);
  await ana.button('Address: Online').waitFor();

  await bo.call('contacts.add', { address: '@anna', note: 'We met on Tuesday.' });
  await bo.call('outbound.send', { address: 'anna', text: 'Lunch?' });
  await ana.button(/^Requests(?! and)/).click();
  await shows(ana.pane, /We met on Tuesday[^]*Not yet proved/);
  expect(await ana.button(/^Approve/).count()).toBe(0);
  await ana.button(/^Accept/).click();
  await confirm('Accept');
  await shows(main, /Lunch\?\s+To you/);
  expect(await ana.toast.allInnerTexts()).not.toContainEqual(expect.stringContaining('already'));
  await ana.button('Write').click();
  expect(await ana.field('To').inputValue()).toBe('bo');
  await ana.type('At noon');
  await ana.press('ControlOrMeta+Enter');
  await eventually(async () =>
    expect((await bo.call('tasks.list', {})).items).toMatchObject([{ subject: 'At noon' }]),
  );
  await ana.button('Contacts').click();
  await shows(main, /At noon\s+From you[^]*Lunch\?\s+To you/);
  expect(await main.innerText()).not.toContain((await ana.call('keys.list', {}))[0].prefix);

  await ana.button('Invite a contact').click();
  await confirm('Make a link');
  await confirm('Copy invitation');
  await shows(ana.toast, 'Invitation copied');
  await confirm('Done');
  await shows(main, 'Not used yet');
  await cy.call('contacts.add', { address: await ana.clipboard() });
  await shows(ana.page.getByRole('navigation', { name: 'All contacts' }), /cy\s+Trusted/);
  expect(await main.innerText()).not.toContain('Not used yet');

  await ana.call('agents.create', { slug: 'home' });
  await ana.button('Agents').click();
  await ana.button('Delete…').click();
  await shows(ana.dialog, /tasks stay in Done/);
  await ana.field('Erase its mail too').check();
  await shows(ana.dialog, /are erased[^]*2 contacts are removed[^]*home becomes/);
  await confirm('Delete and erase');
  await shows(ana.toast, 'main is deleted');
  expect(await ana.call('tasks.counts', {})).toMatchObject({ all: 0 });
});
