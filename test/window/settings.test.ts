import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { setSuspended } from '../../src/relay/operator.ts';
import { DAY } from '../../src/shared/clock.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestRelay } from '../support/relay.ts';
import { callerAt } from '../support/service.ts';
import { openWindow, shows } from './owner.ts';

async function deadAddress() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return `http://127.0.0.1:${port}`;
}

test('forms keep what is typed and name the field at fault, and each warning has the button that mends it', async () => {
  const ana = await openWindow({ env: {} });
  const main = ana.page.getByRole('main');
  const tab = (name: string) => ana.page.getByRole('tab', { name, exact: true }).click();

  await ana.field('Handle').click();
  await ana.type('a');
  await (await ana.contact()).send('The first task');
  await ana.button(/^Inbox, 1/).waitFor();
  await ana.type('na');
  await ana.press('Enter');
  await ana.hasRows(1);
  const { address } = await ana.call('status.get', {});
  expect(address).toContain('/ana/');

  await ana.stranger();
  await ana.call('settings.set', { doorClosed: true });
  await ana.button('Agents').click();
  await shows(main, 'The door is closed');
  await tab('Card');
  for (const name of ['Refunds', 'refunds']) {
    await ana.button('Add a skill').click();
    await ana.type(name);
  }
  await ana.field('Organisation').fill('Acme');
  await tab('Access');
  await ana.button('Contacts').click();
  await ana.button('Agents').click();
  await tab('Card');
  await ana.button('Save card').click();
  await shows(main.getByRole('alert'), /^Give a whole web address/);
  expect(await ana.field('Its website').getAttribute('aria-invalid')).toBe('true');
  await ana.field('Its website').fill('https://acme.example');
  await ana.button('Save card').click();
  await shows(ana.toast, 'Card saved');
  const [{ profile }] = await ana.call('agents.list', {});
  expect(profile.skills.map(({ id }) => id)).toEqual(['refunds', 'refunds-2']);

  const dead = await deadAddress();
  await ana.call('responders.set', { agent: 'main', program: { kind: 'a2a', url: dead, key: 'secret' } });
  await ana.button('Contacts').click();
  await ana.button('Agents').click();
  await tab('Responder');
  await ana.page.getByPlaceholder('Unchanged').waitFor();
  await ana.field('URL').fill(dead.replace('127.0.0.1', 'localhost'));
  await tab('Access');
  await tab('Responder');
  await shows(main, 'Saving another host erases it');
  await main.getByText('Limits and reasoning').click();
  await ana.field('Runs at once').fill('-1');
  await main.getByText('Limits and reasoning').click();
  await ana.button('Save responder').click();
  await shows(main.getByRole('alert'), /greater than or equal to 0/);
  expect(await ana.field('Runs at once').isVisible()).toBe(true);
  await ana.button('Remove…').click();
  await ana.dialog.getByRole('button', { name: 'Remove' }).click();
  await shows(ana.toast, 'Responder removed');

  await expect(callerAt(address).send('Hello')).rejects.toMatchObject({ status: 401 });
  const cy = await ana.contact('cy');
  await ana.call('contacts.set', { id: 'cy', trust: 'blocked' });
  await expect(cy.send('Hello')).rejects.toMatchObject({ status: 403 });
  const di = await ana.contact('di', { sendsPerMinute: 1 });
  await di.send('One');
  await expect(di.send('Two')).rejects.toMatchObject({ status: 429 });
  await ana.button('Refusals').click();
  await ana.button('Raise the limit…').waitFor();
  await ana.button('Open the door').click();
  await shows(ana.toast, 'The door is open');
  await ana.button('Unblock…').click();
  await ana.button('Unblock').click();
  await shows(ana.toast, 'cy is unblocked');
  await ana.button('Raise the limit…').click();
  await ana.button('Save').click();
  await shows(ana.toast, 'Limit saved');
  for (const caller of [callerAt(address), cy, di]) await caller.send('Now it works');

  const ed = await ana.contact('ed', { screened: true });
  await ed.send('May I?');
  await ana.call('contacts.set', { id: 'ed', trust: 'blocked' });
  await ana.button(/^Requests/).click();
  await ana.rows.filter({ hasText: 'May I?' }).click();
  await ana.button('Trust sender').click();
  await ana.button('Unblock and trust').click();
  await shows(ana.toast, 'ed is trusted');
  await ana.button('Trust sender').waitFor({ state: 'detached' });

  await ana.call('settings.set', { webhooksPaused: true });
  await ana.call('outbound.send', { address: dead, text: 'Still to go' });
  await ana.button('Deliveries').click();
  await shows(main, 'Still to go');
  await ana.button(/^Still to go/).click();
  await shows(ana.thread, 'The outbox is paused');
  await ana.button('Resume sending').click();
  await ana.button('Try now').waitFor();

  await ana.page.evaluate(() =>
    Promise.all(
      Array.from({ length: 220 }, (_, index) => window.intray.call('keys.create', { name: `zed ${index}` })),
    ),
  );
  await ana.button('Contacts').click();
  const listed = ana.page.getByRole('navigation', { name: 'All contacts' }).locator('button');
  await expect.poll(() => listed.count()).toBe(225);
});

test('the window says what is wrong with a webhook or the relay, and asks before a loss', async () => {
  const ana = await openWindow();
  const receiver = await startReceiver(500);
  await ana.call('webhooks.allow', { host: receiver.host });
  const bo = await ana.contact('bo', { expiresAt: Date.now() + 90 * DAY });
  const { id } = await bo.send('Never mind', {}, { taskPushNotificationConfig: { url: receiver.url } });
  await bo.result('CancelTask', { id });
  await ana.button('Done').click();
  await shows(ana.thread, /Webhook failed.*Retry now/);
  await ana.call('settings.set', { webhooksPaused: true });
  await shows(ana.thread, 'webhooks are paused');

  await ana.button('Contacts').click();
  await ana.button('Rotate').click();
  await shows(ana.field('Key expires').locator(':checked'), 'In 90 days, as before');
  await ana.press('Escape');

  await bo.send('Left waiting');
  const db = new Database(join(ana.home, 'inbox.db'));
  db.prepare('UPDATE tasks SET updatedAt = updatedAt - ?').run(5 * DAY);
  db.close();
  await ana.openSettings('Requests and retention');
  await ana.field('Days unanswered').fill('3');
  await ana.field('Days kept when finished').fill('3');
  await ana.press('Enter Enter');
  await shows(ana.dialog, 'fails 1 open task and erases 1 finished task');
  expect(await ana.call('settings.get', {})).toMatchObject({ unansweredDays: 30 });
  await ana.button('Lower it').click();
  await expect.poll(() => ana.call('settings.get', {})).toMatchObject({ unansweredDays: 3 });

  const relay = await startTestRelay();
  await relay.join(ana);
  await relay.withCluster((cluster) => setSuspended(cluster, 'ana', true));
  await relay.restart();
  await ana.page.getByText('Refused by the relay').waitFor();
  await shows(ana.page.getByRole('alert'), 'has suspended ana');
});
