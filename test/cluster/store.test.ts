// What the contract cannot see: parts, tickets, races, and a server that comes back.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { KB, MB } from '../../src/shared/limits.ts';
import { modify } from '../../src/relay/store/store.ts';
import { pack } from '../../src/tunnel/pack.ts';
import { jsonBytes } from '../../src/shared/bytes.ts';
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
  return { store, manager, messages, server: servers[0] };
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

test('a key that was changed and then deleted stays deleted after its server is killed', async () => {
  const { store, server } = await startStore();
  await modify(store, 'owner.a.kept', () => Buffer.from('kept'));
  for (const value of [Buffer.from('first'), Buffer.from('second'), null])
    await modify(store, KEY, () => value);
  await server.kill();
  await server.start();
  expect(await eventually(() => store.keys('owner.a.'))).toEqual(['owner.a.kept']);
});

test('a value that a dead writer left behind is never read, and goes with its key', async () => {
  const { store, manager, messages } = await startStore();
  await store.compareAndSet(KEY, null, Buffer.from('old'));
  const old = await store.get(KEY);
  const head = pack([jsonBytes({ label: '' }), Buffer.from('new')]);
  await manager.jetstream().publish(`intray.records.0.head.${KEY}`, head);
  expect(await store.compareAndSet(KEY, old, null)).toBe(false);
  expect(String((await store.get(KEY)).value)).toBe('new');
  await modify(store, KEY, () => null);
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

test('the streams that 0.1.0 made still open, with what they hold', async () => {
  const { urls } = await startNats();
  const { manager } = await connectDirectly(urls);
  const configs = { records: { max_msgs_per_subject: 1 }, mail: {}, tickets: { max_age: 10e9 } };
  for (const [kind, config] of Object.entries(configs))
    await manager.streams.add({
      name: `INTRAY_${kind.toUpperCase()}_0`,
      description: 'Intray relay, layout 1, shards 1',
      subjects: [`intray.${kind}.0.>`],
      ...config,
    });
  const head = (label: string) => pack([jsonBytes({ label }), Buffer.from('old')]);
  await manager.jetstream().publish(`intray.records.0.head.${KEY}`, head(''));
  await manager.jetstream().publish(`intray.mail.0.head.${QUEUE}`, head('1'));

  const { store } = await openTestCluster({ urls });
  const [record, entry] = [await store.get(KEY), await store.next(QUEUE, 0)];
  expect([String(record.value), String(entry.value), entry.label]).toEqual(['old', 'old', '1']);
  expect(await store.compareAndSet(KEY, record, null)).toBe(true);
  expect(await store.append(QUEUE, entry.seq, '2', Buffer.from('new'))).toBe(true);
  expect((await manager.streams.info('INTRAY_RECORDS_0')).config.max_msgs_per_subject).toBe(-1);
});

test('of writers that race on three servers one wins, and a server that restarts agrees', async () => {
  const { urls, servers } = await startNats(3);
  const stores = [];
  for (const url of urls) stores.push((await openTestCluster({ urls: [url], shards: 1 })).store);
  const [store] = stores;
  async function winnerOf(write: (racer: typeof store, index: number) => Promise<boolean>) {
    const wins = await Promise.all([...stores, ...stores].map(write));
    expect(wins.filter(Boolean)).toHaveLength(1);
    return wins.indexOf(true);
  }
  for (let round = 0; round < 15; round++) {
    const [key, queue] = [`${KEY}${round}`, `${QUEUE}${round % 3}`];
    const creator = await winnerOf((racer, index) => racer.compareAndSet(key, null, Buffer.of(index)));
    const stored = await store.get(key);
    expect(stored.value).toEqual(Buffer.of(creator));
    const valueOf = (index: number) => ((index + round) % 2 ? null : Buffer.of(index));
    const changer = await winnerOf((racer, index) => racer.compareAndSet(key, stored, valueOf(index)));
    expect((await store.get(key))?.value ?? null).toEqual(valueOf(changer));

    const last = (await store.firstAndLast(queue))?.last;
    const appender = await winnerOf((racer, index) =>
      racer.append(queue, last?.seq ?? 0, '', Buffer.of(index)),
    );
    const entry = await store.next(queue, last?.seq ?? 0);
    expect(entry.value).toEqual(Buffer.of(appender));
    if (round % 2) await store.deleteThrough(queue, [await store.next(queue, 0)]);
  }
  await store.clear('owner.a.mail.');
  await store.compareAndSet('handle.ana', null, randomBytes(MB));

  const recordsAt = async (server: (typeof servers)[number]) =>
    (await server.streams()).find(({ name }) => name === 'INTRAY_RECORDS_0');
  const leaderName = (await recordsAt(servers[0])).cluster.leader;
  const leader = servers.find(({ name }) => name === leaderName);
  const follower = servers.find((server) => server !== leader);
  await follower.kill();
  await follower.start();
  // Once it has this, it has replayed all that came before.
  const atLeader = stores[servers.indexOf(leader)];
  await eventually(() => modify(atLeader, 'handle.bo', () => Buffer.from('bo')));
  const { messages, bytes, last_seq } = (await recordsAt(leader)).state;
  await eventually(async () =>
    expect((await recordsAt(follower)).state).toMatchObject({ messages, bytes, last_seq }),
  );
});
