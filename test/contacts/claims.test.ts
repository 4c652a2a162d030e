// What a request may claim, and what comes of it.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { INTRODUCTIONS_EXTENSION } from '../../src/a2a/model/introductions.ts';
import { DAY } from '../../src/shared/clock.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestRelay } from '../support/relay.ts';
import { callerAt } from '../support/service.ts';
import { BOTH_WAYS, connect, introduce, startOwner } from './friends.ts';

const FROM = 'https://relay.example.org/a2a/cy/main/';

/** Another server's end of the extension, which acknowledges every message. */
async function startServer() {
  const task = { id: 'task', contextId: 'context', status: { state: 'TASK_STATE_SUBMITTED' } };
  const receiver = await startReceiver((response) =>
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id: 1, result: { task } })),
  );
  const heard = async (count: number) =>
    (await receiver.received(count)).json.params.message.metadata[INTRODUCTIONS_EXTENSION];
  return { ...receiver, address: `http://${receiver.host}/agent/`, heard };
}

test('who may ask depends on the policy, the setting and the door, and a request is only a short note', async () => {
  const bo = await startOwner('bo');
  await bo.call('contacts.set', { id: '@a2a_anonymous', sendsPerMinute: 1000 });
  const status = async (fields = {}, message = {}) =>
    (await introduce(bo.address, { from: FROM, ...fields }, message)).status;
  const { result } = await introduce(bo.address, { from: FROM });
  await expect(callerAt(bo.address).send('More', { taskId: result.task.id })).rejects.toThrow(
    'no further messages',
  );
  await expect(callerAt(bo.address).send('Plain')).rejects.toMatchObject({ status: 401 });
  await expect(bo.call('requests.approve', { ids: [result.task.id] })).rejects.toThrow(
    'accept it or decline it',
  );
  await expect(bo.call('contacts.trustSender', { id: result.task.id, name: 'cy' })).rejects.toThrow(
    'accept it',
  );
  for (const parts of [[{ text: 'x'.repeat(501) }], [{ text: 'Hi' }, { raw: 'AAEC' }], [{ data: {} }]])
    expect((await introduce(bo.address, { from: FROM }, { parts })).error.message).toContain('one text part');
  for (const fields of [
    { from: `${FROM}?a=/` },
    { from: 'https://a@b.example/' },
    { from: 'file:///x/' },
    { nonce: 'short' },
    { proof: randomUUID() },
    { invitation: randomUUID() },
  ])
    expect(await status(fields), JSON.stringify(fields)).toBe(403);

  await bo.call('settings.set', { doorClosed: true });
  expect(await status()).toBe(403);
  await bo.call('settings.set', { doorClosed: false });
  await bo.call('agents.set', { agent: 'main', policy: 'closed' });
  expect(await status()).toBe(403);
  await bo.call('agents.set', { agent: 'main', policy: 'contacts', introductions: false });
  expect(await status()).toBe(403);
  const ana = await startOwner('ana');
  await expect(ana.call('contacts.add', { address: bo.address })).rejects.toThrow(
    'bo takes no requests to connect',
  );
  await expect(ana.call('contacts.add', { address: bo.address.replace('/bo/', '/typo/') })).rejects.toThrow(
    'No A2A agent',
  );
  expect(await ana.contacts()).toEqual([]);
  await bo.call('agents.set', { agent: 'main', policy: 'open' });
  expect(await status()).toBe(200);
  await bo.call('contacts.set', { id: '@a2a_anonymous', sendsPerMinute: 1 });
  expect(await status()).toBe(429);
  await bo.request(2);
});

test('another server can connect by the documented messages, and is called only after Accept', async () => {
  const [bo, server] = await Promise.all([startOwner('bo'), startServer()]);
  const nonce = randomUUID();
  const ask = () => introduce(bo.address, { from: server.address, nonce }, { messageId: 'first' });
  const { id } = (await ask()).result.task;
  expect((await ask()).result.task.id).toBe(id);
  await expect(bo.call('contacts.accept', { id })).rejects.toThrow('not a public address');
  await bo.call('webhooks.allow', { host: server.host });
  expect(server.connections()).toBe(0);

  await bo.call('contacts.accept', { id, name: 'cy' });
  const challenge = await server.heard(1);
  expect(challenge).toEqual({ from: bo.address, proof: nonce, nonce: expect.any(String) });
  expect((await callerAt(bo.address).get(id)).status.message.parts[1]).toEqual({
    data: { [INTRODUCTIONS_EXTENSION]: 'accepted' },
  });
  expect(await bo.call('keys.list', {})).toEqual([]);

  const answer = () =>
    introduce(
      bo.address,
      { from: server.address, nonce, proof: challenge.nonce, key: 'for-bo' },
      { messageId: 'third' },
    );
  expect((await answer()).result.task.status.state).toBe('TASK_STATE_COMPLETED');
  const { key } = await server.heard(2);
  await bo.has('cy', BOTH_WAYS);
  expect((await answer()).result.task.status.state).toBe('TASK_STATE_COMPLETED');
  expect(await bo.call('keys.list', {})).toHaveLength(1);
  await callerAt(bo.address, key).send('Hello');
  expect((await bo.receives('Hello')).contact.name).toBe('cy');

  expect((await introduce(bo.address, { ended: true })).status).toBe(403);
  const newer = await bo.contact('cy', { addKey: true });
  await introduce(bo.address, { ended: true }, {}, key);
  await expect(callerAt(bo.address, key).send('Again')).rejects.toThrow('revoked');
  await newer.send('Again');
  await bo.has('cy', BOTH_WAYS);

  await bo.call('contacts.remove', { id: 'cy' });
  expect(await server.heard(3)).toEqual({ ended: true });
  expect((await server.received(3)).headers.authorization).toBe('Bearer for-bo');
});

test('an answer in the name of another address gets no key, and an introduction that nobody answers ends', async () => {
  const [bo, server] = await Promise.all([startOwner('bo'), startServer()]);
  await bo.call('webhooks.allow', { host: server.host });
  async function accept() {
    const { result } = await introduce(bo.address, { from: server.address });
    await bo.call('contacts.accept', { id: result.task.id, name: 'cy' });
  }
  await accept();
  const { nonce: proof } = await server.heard(1);
  expect((await introduce(bo.address, { from: FROM, proof, key: 'other' })).result.task.status.state).toBe(
    'TASK_STATE_REJECTED',
  );
  expect(await bo.has('cy', { state: 'failed', isProved: false, canWrite: false })).toMatchObject({
    keys: [],
  });

  await accept();
  const { nonce: second } = await server.heard(2);
  expect(second).not.toBe(proof);
  bo.clock.advance(30 * DAY);
  await bo.has('cy', { state: 'failed', problem: expect.stringContaining('30 days') });
  expect((await introduce(bo.address, { from: server.address, proof: second, key: 'late' })).status).toBe(
    403,
  );
});

test('a claimed name that resolves to a private address is never called, even when the owner asks again', async () => {
  const server = await startServer();
  const bo = await startOwner('bo', undefined, { lookup: async () => [{ address: '127.0.0.1', family: 4 }] });
  const from = `https://relay.example.org:${server.port}/a2a/cy/main/`;
  const { result } = await introduce(bo.address, { from });
  await bo.call('contacts.accept', { id: result.task.id });
  await bo.has('cy', { state: 'failed', problem: expect.stringContaining('will not call it') });
  await expect(bo.call('contacts.add', { address: 'cy' })).rejects.toThrow('will not call it');
  await expect(bo.call('outbound.card', { address: 'cy' })).rejects.toThrow('will not call it');
  await expect(bo.call('outbound.send', { address: 'cy', text: 'Hi' })).rejects.toThrow('not connected');
  expect(server.connections()).toBe(0);
});

test('a false claim connects nobody, and leaves the real contact as it was', async () => {
  const relay = await startTestRelay();
  const [ana, bo] = await Promise.all([startOwner('ana', relay), startOwner('bo', relay)]);
  const claim = async () => (await introduce(bo.publicAddress, { from: ana.publicAddress })).result.task.id;
  await ana.sleep();
  await bo.call('contacts.accept', { id: await claim() });
  expect(
    await bo.has('ana', {
      state: 'failed',
      isProved: false,
      problem: expect.stringContaining('did not confirm'),
    }),
  ).toMatchObject({ keys: [] });
  expect(await bo.asAgent()('conversations.contacts', {})).toMatchObject([{ name: 'ana', address: null }]);
  await ana.wake();
  expect(await ana.tasks('all')).toEqual([]);

  await bo.call('contacts.remove', { id: 'ana' });

  // Were the address taken for cy's, cy's key would read what ana sends.
  const cy = await bo.contact('cy');
  const byCy = await introduce(bo.publicAddress, { from: ana.publicAddress }, {}, cy.key);
  await bo.call('contacts.accept', { id: byCy.result.task.id });
  await bo.has('cy', { state: 'failed', isProved: false });
  await expect(bo.call('contacts.add', { address: 'cy' })).rejects.toThrow('Nothing proves');

  await connect(ana, 'ana', bo, 'bo');
  await expect(bo.call('outbound.send', { address: 'cy', text: 'For cy' })).rejects.toThrow('not connected');
  await ana.call('outbound.send', { address: 'bo', text: 'Private' });
  await bo.receives('Private');
  expect(JSON.stringify(await cy.result('ListTasks', {}))).not.toContain('Private');
  expect(await ana.tasks('inbox')).toEqual([]);
  const { id: contactId, keys } = await bo.has('ana', BOTH_WAYS);
  const id = await claim();
  expect(await bo.call('contacts.request', { id })).toMatchObject({ contactId, lookAlikes: [] });
  await expect(bo.call('contacts.decline', { id, block: true })).rejects.toThrow('nothing proves');
  await bo.call('contacts.accept', { id });
  await bo.has('ana', { ...BOTH_WAYS, problem: expect.stringContaining('was not confirmed') });
  bo.clock.jump(DAY);
  expect(await bo.has('ana', BOTH_WAYS)).toMatchObject({ id: contactId, keys });

  // An address that ana claims and does not prove leaves her the one that she has.
  const hers = await bo.contact('ana', { addKey: true });
  const moved = await introduce(bo.publicAddress, { from: `${relay.url}/a2a/gone/main/` }, {}, hers.key);
  await bo.call('contacts.accept', { id: moved.result.task.id });
  expect(await bo.call('contacts.join', { id: 'ana', address: ana.publicAddress })).toMatchObject({
    connection: BOTH_WAYS,
  });
});

test('names that look like a contact’s are pointed out', async () => {
  const bo = await startOwner('bo');
  for (const name of ['Ana', 'Marie Curie', 'jo', 'william']) await bo.contact(name);
  const cases = {
    ana: ['Ana'],
    'a-na': ['Ana'],
    rnarie: ['Marie Curie'],
    j0: ['jo'],
    wi11iam: ['william'],
    wiliam: ['william'],
    willaim: ['william'],
    mo: [],
    anna: [],
  };
  for (const [handle, names] of Object.entries(cases)) {
    const { result } = await introduce(bo.address, { from: `https://other.example.org/a2a/${handle}/main/` });
    const { name, lookAlikes } = await bo.call('contacts.request', { id: result.task.id });
    expect(
      lookAlikes.map((each) => each.name),
      handle,
    ).toEqual(names);
    expect(name).toBe(handle === 'ana' ? 'ana@other.example.org' : handle);
  }
});
