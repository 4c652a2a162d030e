// What becomes of invitations, requests and open tasks when a connection is refused, doubled or ended.
import { expect, test } from 'vitest';
import { runCli } from '../support/cli.ts';
import { startTestRelay } from '../support/relay.ts';
import { eventually } from '../support/service.ts';
import { BOTH_WAYS, connect, type Owner, startOwner } from './friends.ts';

async function twoOwners() {
  const relay = await startTestRelay();
  const [ana, bo] = await Promise.all([startOwner('ana', relay), startOwner('bo', relay)]);
  return { ana, bo };
}

const outboxOf = (owner: Owner, id: string, status: object) =>
  eventually(async () => {
    owner.service.wake();
    expect(await owner.call('outbound.status', { id })).toMatchObject(status);
  });

test('an invitation is withdrawn by its link, and a part of one is not taken for a used one', async () => {
  const bo = await startOwner('bo');
  const [{ link }, kept] = [await bo.call('contacts.invite', {}), await bo.call('contacts.invite', {})];
  await expect(bo.call('contacts.withdraw', { id: link.slice(0, -3) })).rejects.toThrow(
    'Give the whole link',
  );
  await bo.call('contacts.withdraw', { id: `<${link.toUpperCase()}>\r\n` });
  expect(await bo.call('contacts.invitations', {})).toMatchObject([{ id: kept.id }]);
  await expect(bo.call('contacts.withdraw', { id: link })).rejects.toThrow('none of your open invitations');
});

test('no answer but a decline ends a request to connect, and mail that was turned back says when it can go', async () => {
  const { ana, bo } = await twoOwners();
  await ana.call('contacts.add', { address: bo.publicAddress });
  const waiting = await ana.call('outbound.send', { address: 'bo', text: 'Meanwhile' });
  const { id } = await bo.request();
  for (const kind of ['reply', 'ask', 'update'])
    await expect(bo.call('tasks.answer', { id, kind, text: 'Sure!' }), kind).rejects.toThrow(
      'contacts accept',
    );
  await expect(bo.call('tasks.acknowledge', { ids: [id] })).rejects.toThrow('contacts accept');
  const plain = await (await bo.contact('cy')).send('Hello');
  expect((await bo.call('tasks.acknowledge', { ids: [id, plain.id] })).count).toBe(1);

  await bo.call('tasks.answer', { id, kind: 'decline', text: 'Who are you?' });
  await outboxOf(ana, waiting.id, {
    state: 'stuck',
    problem: expect.stringContaining('not connected with bo'),
  });
  await connect(ana, 'ana', bo, 'bo');
  await outboxOf(ana, waiting.id, { state: 'stuck', problem: expect.stringContaining('You are now') });
  await ana.call('outbound.retry', { id: waiting.id });
  await bo.receives('Meanwhile');
});

test('a friend’s second agent is named for it, and deleting it ends its open tasks on both sides in plain words', async () => {
  const { ana, bo } = await twoOwners();
  await connect(ana, 'ana', bo, 'bo');
  await ana.call('agents.create', { slug: 'shop' });
  const { link } = await ana.call('contacts.invite', { agent: 'shop' });
  expect(await bo.call('contacts.preview', { address: link })).toMatchObject({
    name: 'ana/shop',
    lookAlikes: [],
  });
  await bo.call('contacts.add', { address: link });
  await bo.has('ana/shop', BOTH_WAYS);
  const { id: to } = await ana.has('bo/main', BOTH_WAYS);
  const sent = await ana.call('outbound.send', { address: to, agent: 'shop', text: 'Open' });
  const received = await bo.receives('Open');
  await outboxOf(ana, sent.id, { state: 'following' });
  expect((await bo.call('tasks.get', { id: received.id })).isSenderShutOut).toBe(false);

  await ana.call('agents.delete', { agent: 'shop' });
  await bo.has('ana/shop', { state: 'ended' });
  expect(await ana.call('tasks.get', { id: sent.id })).toMatchObject({
    state: 'canceled',
    outbox: 'settled',
  });
  expect((await runCli(bo.home, ['reply', received.id, '--text', 'Done'])).stdout).toContain(
    'cannot collect',
  );
});

test('a task to a removed contact can be canceled, and is then not stuck', async () => {
  const { ana, bo } = await twoOwners();
  await connect(ana, 'ana', bo, 'bo');
  const { id } = await ana.call('outbound.send', { address: 'bo', text: 'Open' });
  await outboxOf(ana, id, { state: 'following' });
  await ana.call('contacts.remove', { id: 'bo' });
  await outboxOf(ana, id, { state: 'stuck' });
  await ana.call('outbound.cancel', { id });
  await outboxOf(ana, id, { state: 'settled' });
  expect(JSON.stringify(await ana.call('tasks.get', { id }))).toContain('could not be told of the cancel');
});

test('asking again at an address that its owner has left says so', async () => {
  const { ana, bo } = await twoOwners();
  await connect(ana, 'ana', bo, 'bo');
  await bo.call('relay.leave', {});
  await expect(ana.call('contacts.add', { address: 'bo' })).rejects.toThrow('left this relay');
});
