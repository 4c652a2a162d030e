// What the contract cannot see: parts, tickets, and a server that comes back.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { KB, MB } from '../../src/shared/limits.ts';
import { modify } from '../../src/relay/store/store.ts';
import { eventually } from '../support/service.ts';
import { connectDirectly, openTestCluster, startNats } from './nodes.ts';

const KEY = 'owner.a.task.c.1';
const QUEUE = 'owner.a.mail.c';

async function startStore() {
  const { urls, servers } = await startNats();
  const { store } = await openTestCluster({ urls, shards: 1 });
  const { manager } = await connectDirectly(urls);
  const messages = async () =>
    (await servers[0].streams())
      .filter(({ name }) => !name.includes('TICKETS'))
      .reduce((sum, { state }) => sum + state.messages, 0);
  return { store, manager, messages };
}

test('a large value leaves no part behind when it is replaced, beaten, deleted, shifted or cleared', async () => {
  const { store, messages } = await startStore();
  const large = randomBytes(MB);
  await store.compareAndSet(KEY, null, large);
  const whole = await messages();
  expect(await store.compareAndSet(KEY, null, large)).toBe(false);
  await modify(store, KEY, () => large);
  expect(await messages()).toBe(whole);
  await modify(store, KEY, () => null);
  await store.append(QUEUE, 0, 'x', large);
  await store.deleteThrough(QUEUE, [await store.next(QUEUE, 0)]);
  await store.check();
  expect(await messages()).toBe(0);

  await Promise.all([store.compareAndSet(KEY, null, large), store.append(QUEUE, 0, 'x', large)]);
  await store.clear('owner.a.');
  expect(await messages()).toBe(0);
});

test('a reader of a large value that is being replaced gets one whole version', async () => {
  const { store } = await startStore();
  const version = (number: number) => Buffer.alloc(1100 * KB, number);
  await store.compareAndSet(KEY, null, version(0));
  async function write() {
    for (let number = 1; number <= 8; number++) await modify(store, KEY, () => version(number));
  }
  async function read() {
    for (let value = version(0); value[0] < 8;) {
      ({ value } = await store.get(KEY));
      expect(value.equals(version(value[0]))).toBe(true);
    }
  }
  await Promise.all([write(), read(), read()]);
});

test("a sweep deletes a dead writer's parts once they are old, and no others", async () => {
  const { store, manager, messages } = await startStore();
  const large = randomBytes(MB);
  await Promise.all([store.compareAndSet(KEY, null, large), store.append(QUEUE, 0, '1', large)]);
  await store.append(QUEUE, (await store.firstAndLast(QUEUE)).last.seq, '2', large);
  const needed = await messages();
  for (const subject of [`records.0.part.${KEY}`, `mail.0.part.${QUEUE}`, 'mail.0.part.owner.b.mail.c'])
    await manager.jetstream().publish(`intray.${subject}.unfinished_0`, 'part');

  await store.sweep(Date.now() - 60_000);
  expect(await messages()).toBe(needed + 3);
  await store.sweep(Date.now() + 60_000);
  expect(await messages()).toBe(needed);
  expect((await store.next(QUEUE, 0)).value.equals(large)).toBe(true);
});

test('a writer that died with a ticket holds up its key only until the ticket lapses', async () => {
  const { store, manager } = await startStore();
  await manager.streams.update('INTRAY_TICKETS_0', { max_age: 0.5e9, duplicate_window: 0.5e9 });
  await store.compareAndSet(KEY, null, Buffer.from('one'));
  const stored = await store.get(KEY);
  const { seq } = await manager.jetstream().publish(`intray.tickets.0.${KEY}.${stored.revision}`);
  expect(await store.compareAndSet(KEY, stored, Buffer.from('two'))).toBe(true);
  expect(await manager.streams.getMessage('INTRAY_TICKETS_0', { seq })).toBeNull();
});

test('a server that restarts after races and deletions holds what its peers hold', async () => {
  const { urls, servers } = await startNats(3);
  const stores = [];
  for (const url of urls.slice(0, 2)) stores.push((await openTestCluster({ urls: [url], shards: 1 })).store);
  const [store] = stores;
  for (const key of ['owner.a.ledger', 'owner.b.ledger', 'owner.c.ledger']) {
    const wins = await Promise.all(
      [...stores, ...stores].map((each) => each.compareAndSet(key, null, randomBytes(8))),
    );
    expect(wins.filter(Boolean)).toHaveLength(1);
  }
  await store.clear('owner.b.');
  for (const key of ['ana', 'bo', 'cy', 'dee'])
    await store.compareAndSet(`handle.${key}`, null, randomBytes(8));

  const recordsAt = async (server: (typeof servers)[number]) =>
    (await server.streams()).find(({ name }) => name === 'INTRAY_RECORDS_0');
  const leader = (await recordsAt(servers[0])).cluster.leader;
  const follower = servers.findLast(({ name }) => name !== leader);
  await eventually(async () => expect((await recordsAt(follower)).state.last_seq).toBe(7));
  await follower.kill();
  await follower.start();
  await eventually(async () => expect((await recordsAt(follower)).cluster.leader).toBe(leader));
  await eventually(async () =>
    expect((await recordsAt(follower)).state).toMatchObject({ messages: 6, last_seq: 7 }),
  );
});
