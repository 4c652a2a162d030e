import { expect, test } from 'vitest';
import { keyBlockFor } from '../../src/shared/key-block.ts';
import { startTestService } from '../support/service.ts';
import { startSdkAgent } from '../outbox/sdk-agent.ts';
import { openWindow, shows } from '../window/owner.ts';

test('the owner pastes an invitation, sends a task, and answers the question that comes back', async () => {
  const [ana, bo] = await Promise.all([openWindow(), startTestService({ handle: 'bo' })]);
  await bo.call('agents.set', { agent: 'main', visibility: 'public', profile: { name: 'Bo’s desk' } });
  const { address, key } = await bo.call('keys.create', { name: 'ana' });

  await ana.call('desktop.copy', { text: keyBlockFor(address, key) });
  await ana.press('c');
  await ana.field('To').press('ControlOrMeta+v');
  await shows(ana.page.getByRole('region', { name: 'Their card' }), /Bo’s desk[^]*You have a key/);
  expect(await ana.field('To').inputValue()).toBe(address);
  await ana.press('Enter');
  await ana.type('Can you book a room?');
  await ana.press('ControlOrMeta+Enter');
  await shows(ana.rows, /To Bo’s desk[^]*book a room/);

  const inbox = async () => (await bo.call('tasks.list', { folder: 'waiting' })).items;
  await expect.poll(inbox).toHaveLength(1);
  const [{ id }] = await inbox();
  await bo.call('tasks.answer', { id, kind: 'ask', text: 'For how many?' });
  await shows(ana.pane, /Waiting for you[^]*asked[^]*For how many\?/);

  await ana.press('r');
  await ana.type('Six');
  await ana.press('ControlOrMeta+Enter');
  await expect.poll(inbox).toMatchObject([{ preview: 'Six' }]);
  await bo.call('tasks.answer', { id, kind: 'reply', text: 'Room 4 is yours.' });
  await shows(ana.pane, /Answered[^]*Room 4 is yours/);
});

test('a task that may have run goes again only when the owner says', async () => {
  const [ana, agent] = await Promise.all([openWindow(), startSdkAgent({ bare: [{ text: 'No.' }] })]);
  agent.intercept(({ method }, response, next) =>
    method === 'POST' ? void response.sendStatus(500) : next(),
  );
  await ana.press('c');
  await ana.field('To').fill(agent.origin);
  await ana.field('Subject').fill('Oslo');
  await ana.message.fill('Will it rain?');
  await ana.press('ControlOrMeta+Enter');
  await shows(ana.pane, /they may do the work twice/);
  agent.intercept();
  await ana.button('Send again').click();
  await shows(ana.pane, /Answered[^]*No\./);
  expect(agent.calls('SendMessage')).toHaveLength(2);
  expect(agent.requests.map(({ raw }) => raw).join()).toContain('"subject":"Oslo"');
});
