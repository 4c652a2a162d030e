import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { once } from 'node:events';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DAY } from '../../src/shared/clock.ts';
import { callerAt, startTestService, storeSetting } from '../support/service.ts';

describe('contacts and keys', () => {
  test('a key is stored only as its hash', async () => {
    const { call, contact, home, stop } = await startTestService();
    const bo = await contact();
    await bo.send('Hello');
    await expect.poll(async () => (await call('keys.list', {}))[0].lastUsedAt).not.toBeNull();
    await stop();
    expect(readFileSync(join(home, 'inbox.db')).includes(bo.key.slice(-40))).toBe(false);
  });

  test('a name in use, however it is typed, needs addKey', async () => {
    const { call, contact } = await startTestService();
    const first = await contact('Zoë');
    await expect(contact(' ZOE\u0308 ')).rejects.toThrow(/already a contact called "Zoë".*--add-key/);
    const second = await contact('zoë', { addKey: true });
    expect(second.contactId).toBe(first.contactId);
    expect((await call('contacts.list', {})).map(({ name, keys }) => [name, keys.length])).toEqual([
      ['Zoë', 2],
      ['@a2a_anonymous', 0],
    ]);
  });

  test('rotation keeps the tasks, and the old key works through its grace', async () => {
    const { call, clock, contact } = await startTestService();
    const bo = await contact();
    const { id } = await bo.send('Hello');
    const { address, key } = await call('keys.rotate', { id: bo.keyId, graceSeconds: 3600 });
    expect((await bo.get(id)).id).toBe(id);
    clock.advance(DAY);
    await expect(bo.get(id)).rejects.toMatchObject({ status: 401 });
    expect((await callerAt(address, key).get(id)).id).toBe(id);
  });

  test('a key is revoked by its id, its prefix as listed, or itself, and the rejected request is logged', async () => {
    const { call, contact } = await startTestService();
    const callers = [await contact('a'), await contact('b'), await contact('c')];
    const [, { prefix }] = await call('keys.list', {});
    for (const id of [callers[0].keyId, `${prefix}…`, callers[2].key]) await call('keys.revoke', { id });
    for (const caller of callers) await expect(caller.send('Hello')).rejects.toMatchObject({ status: 401 });
    expect((await call('refusals.list', {})).map((refusal) => refusal.contact)).toEqual(['c', 'b', 'a']);
  });

  test('a blocked contact is refused, and the anonymous one cannot be trusted', async () => {
    const { call, contact } = await startTestService();
    const bo = await contact();
    await call('contacts.set', { id: 'BO', trust: 'blocked' });
    await expect(bo.send('Hello')).rejects.toMatchObject({ status: 403 });
    await expect(call('contacts.set', { id: '@a2a_anonymous', trust: 'trusted' })).rejects.toThrow(
      /Only the limits/,
    );
  });

  test("a change to a contact's wait holds from the next send", async () => {
    const { call, contact } = await startTestService();
    const bo = await contact();
    await bo.send('No wait');
    await call('contacts.set', { id: 'bo', waitSeconds: 200 });
    const blocking = bo.send('Waits');
    await expect.poll(async () => (await call('tasks.counts', {})).inbox).toBe(2);
    const [{ id }] = (await call('tasks.list', {})).items;
    await call('tasks.answer', { id, kind: 'reply', text: 'Here' });
    expect((await blocking).status.state).toBe('TASK_STATE_COMPLETED');
  });
});

describe('agents and addresses', () => {
  test('an address keeps working after its agent and the handle are renamed', async () => {
    const { call, contact } = await startTestService();
    const bo = await contact();
    await call('agents.set', { agent: '@Ana/Main', slug: 'Desk' });
    await call('settings.set', { handle: '@Anna ' });
    const { id } = await bo.send('To the old address');
    expect((await call('tasks.get', { id })).agent).toBe('desk');
    expect(await call('agents.list', {})).toMatchObject([
      { address: expect.stringMatching(/\/a2a\/anna\/desk\/$/), profile: { name: '@anna/desk' } },
    ]);
    await expect(call('agents.create', { slug: 'main' })).rejects.toThrow(/is an address of the agent desk/);
  });

  test('a preview of a card stores nothing', async () => {
    const { call } = await startTestService();
    const cards = await call('agents.previewCard', {
      agent: 'main',
      visibility: 'private',
      profile: { name: 'New' },
    });
    expect(cards).toMatchObject({ public: null, extended: { name: 'New' } });
    expect((await call('agents.list', {}))[0]).toMatchObject({
      visibility: 'unlisted',
      profile: { name: '@ana/main' },
    });
  });

  test.each(['Inbox.Example.org', 'https://inbox.example.org/', ' HTTPS://inbox.example.org:443 '])(
    'the public address %j is taken as meant',
    async (publicUrl) => {
      const { call } = await startTestService();
      await call('settings.set', { publicUrl });
      expect((await call('status.get', {})).publicAddress).toBe('https://inbox.example.org/a2a/ana/main/');
    },
  );

  test('the port stays the same, and one that was taken meanwhile is named', async () => {
    const { call, address, stop, restart } = await startTestService();
    await restart();
    expect((await call('status.get', {})).address).toBe(address);
    await stop();
    const { port } = new URL(address);
    const squatter = createServer().listen(Number(port), '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');
    await expect(restart()).rejects.toThrow(`Port ${port} is in use`);
  });

  test('a host that this machine no longer has does not lock the owner out', async () => {
    const { call, address, home, restart } = await startTestService();
    storeSetting(home, 'host', '192.0.2.77');
    await restart();
    expect((await call('status.get', {})).address).toBe(address);
  });
});

test("the owner API is not on the A2A port, and takes no caller's key or token", async () => {
  const { call, contact, address, home } = await startTestService();
  const link = JSON.parse(readFileSync(join(home, 'service.json'), 'utf8'));
  const statusWith = async (port, token) => {
    const headers = { authorization: `Bearer ${token}` };
    return (await fetch(`http://127.0.0.1:${port}/rpc/keys.list`, { method: 'POST', headers, body: '{}' }))
      .status;
  };
  expect(await statusWith(link.port, link.ownerToken)).toBe(200);
  expect(await statusWith(new URL(address).port, link.ownerToken)).toBe(404);
  expect(await statusWith(link.port, link.agentToken)).toBe(400);
  for (const token of ['', (await contact()).key, (await call('keys.ownerToken', {})).token])
    expect(await statusWith(link.port, token)).toBe(401);
});
