import { randomBytes } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { MAIL_BYTES } from '../../src/tunnel/protocol.ts';
import { BATCH_BYTES } from '../../src/tunnel/transport/frames.ts';
import type { Cluster, Router, RouterEvents } from '../../src/relay/store/router.ts';
import { modify, type RelayStore } from '../../src/relay/store/store.ts';
import { eventually } from '../support/service.ts';

export interface Implementation {
  name: string;
  /** More than one process can serve at once. */
  hasSeveralNodes: boolean;
  /** Makes empty state for one test. Each call of the result is another process on it, closed when the test ends. */
  start(): Promise<() => Promise<Cluster>>;
}

const bytes = (text: string) => Buffer.from(text);

async function push(store: RelayStore, queue: string, label: string, value = bytes(label)) {
  expect(await store.append(queue, (await store.firstAndLast(queue))?.last.seq ?? 0, label, value)).toBe(
    true,
  );
}

async function entriesOf(store: RelayStore, queue: string) {
  const entries = [];
  for (let entry = await store.next(queue, 0); entry; entry = await store.next(queue, entry.seq))
    entries.push(entry);
  return entries;
}

const labelsOf = async (store: RelayStore, queue: string) =>
  (await entriesOf(store, queue)).map(({ label }) => label);

async function serve(router: Router, events: Partial<RouterEvents> = {}) {
  const heard = { transport: vi.fn(), notification: vi.fn(), review: vi.fn(), ...events };
  await router.serve(heard);
  return heard;
}

function storeContract({ start }: Implementation) {
  async function twoStores() {
    const open = await start();
    return [(await open()).store, (await open()).store] as const;
  }

  test('a key is set, changed and deleted only by one who saw its latest value', async () => {
    const [store, other] = await twoStores();
    expect(await store.get('handle.ana')).toBeNull();
    expect(await store.compareAndSet('handle.ana', null, bytes('one'))).toBe(true);
    expect(await other.compareAndSet('handle.ana', null, bytes('rival'))).toBe(false);
    const first = await other.get('handle.ana');
    expect(first?.value).toEqual(bytes('one'));
    expect(await other.compareAndSet('handle.ana', first, bytes('two'))).toBe(true);
    expect(await store.compareAndSet('handle.ana', first, null)).toBe(false);
    expect(await store.compareAndSet('handle.ana', await store.get('handle.ana'), null)).toBe(true);
    expect(await other.get('handle.ana')).toBeNull();
    expect(await other.compareAndSet('handle.ana', null, null)).toBe(true);
    expect(await other.compareAndSet('handle.ana', null, bytes('one'))).toBe(true);
    expect(await store.compareAndSet('handle.ana', first, bytes('late'))).toBe(false);
  });

  test('writers that race lose no change', async () => {
    const stores = await twoStores();
    const count = (store: RelayStore) =>
      modify(store, 'owner.a.ledger', (stored) => bytes(String(Number(stored?.value.toString() ?? 0) + 1)));
    await Promise.all(Array.from({ length: 20 }, (_, index) => count(stores[index % 2])));
    expect((await stores[0].get('owner.a.ledger'))?.value).toEqual(bytes('20'));
  });

  test('a prefix lists and clears what is under it, and nothing beside it', async () => {
    const [store, other] = await twoStores();
    const keys = [
      'owner.a.ledger',
      'owner.a.task.c.1',
      'owner.a.task.d.2',
      'owner.a-b.ledger',
      'owner.ab.ledger',
    ];
    for (const key of [...keys, 'owner.a.gone']) await store.compareAndSet(key, null, bytes(key));
    await modify(store, 'owner.a.gone', () => null);
    for (const queue of ['owner.a.mail.c', 'owner.ab.mail.c']) await push(store, queue, 'x');
    expect((await other.keys('owner.a.')).toSorted()).toEqual(keys.slice(0, 3));
    expect(await other.queues('owner.a.mail.')).toEqual(['owner.a.mail.c']);
    await other.clear('owner.a.task.');
    expect(await store.keys('owner.a.')).toEqual(['owner.a.ledger']);
    expect(await store.queues('owner.a.')).toEqual(['owner.a.mail.c']);
    await other.clear('owner.a.');
    expect((await store.keys('owner.')).toSorted()).toEqual(keys.slice(3));
    expect(await store.queues('owner.')).toEqual(['owner.ab.mail.c']);
    expect(await store.compareAndSet('owner.a.ledger', null, bytes('again'))).toBe(true);
  });

  test('a queue keeps its order, apart from other queues, and is empty once shifted', async () => {
    const [store, other] = await twoStores();
    const queue = 'owner.a.mail.c';
    expect(await store.firstAndLast(queue)).toBeNull();
    for (const label of ['1', '2', '3']) {
      await push(store, queue, label);
      await push(other, 'owner.a.mail.d', `d${label}`);
    }
    const entries = await entriesOf(other, queue);
    expect(entries.map(({ value }) => value.toString())).toEqual(['1', '2', '3']);
    await other.deleteThrough(queue, entries.slice(0, 2));
    const last = { seq: entries[2].seq, label: '3' };
    expect(await store.firstAndLast(queue)).toMatchObject({ first: last, last });
    await store.deleteThrough(queue, entries.slice(0, 1));
    expect(await labelsOf(store, queue)).toEqual(['3']);
    await store.deleteThrough(queue, entries);
    expect(await other.firstAndLast(queue)).toBeNull();
    expect(await other.queues('owner.a.mail.')).toEqual(['owner.a.mail.d']);
    expect(await other.append(queue, last.seq, 'stale', bytes('x'))).toBe(false);
    await push(other, queue, '4');
    // A node that was slow to hear of a delivery must not delete what came after it.
    await store.deleteThrough(queue, entries);
    expect(await labelsOf(store, queue)).toEqual(['4']);
    expect(await labelsOf(store, 'owner.a.mail.d')).toEqual(['d1', 'd2', 'd3']);
  });

  test('of appends after the same entry, one wins', async () => {
    const stores = await twoStores();
    for (let round = 0; round < 2; round++) {
      const lastSeq = (await stores[0].firstAndLast('owner.a.mail.c'))?.last.seq ?? 0;
      const tries = [0, 1, 0, 1].map((index) =>
        stores[index].append('owner.a.mail.c', lastSeq, 'x', bytes('x')),
      );
      expect((await Promise.all(tries)).filter(Boolean)).toHaveLength(1);
    }
    expect(await labelsOf(stores[1], 'owner.a.mail.c')).toHaveLength(2);
  });

  test('values are as large as the largest request', async () => {
    const [store, other] = await twoStores();
    const large = randomBytes(MAIL_BYTES);
    const medium = large.subarray(0, MAIL_BYTES / 4);
    await push(store, 'owner.a.mail.c', 'large', large);
    await store.compareAndSet('owner.a.task.c.1', null, medium);
    expect((await other.next('owner.a.mail.c', 0))?.value.equals(large)).toBe(true);
    expect((await other.get('owner.a.task.c.1'))?.value.equals(medium)).toBe(true);
  });

  test('what was written outlasts its writer, which then refuses', async () => {
    const open = await start();
    const { store } = await open();
    await store.check();
    await Promise.all([
      store.compareAndSet('handle.ana', null, bytes('ana')),
      push(store, 'owner.a.mail.c', '1'),
    ]);
    await store.close();
    await expect(store.check()).rejects.toMatchObject({ code: 'unavailable' });
    await expect(store.compareAndSet('handle.bo', null, bytes('bo'))).rejects.toMatchObject({
      code: 'unavailable',
    });
    const later = (await open()).store;
    expect(await later.keys('handle.')).toEqual(['handle.ana']);
    expect(await labelsOf(later, 'owner.a.mail.c')).toEqual(['1']);
  });
}

function routerContract({ start, hasSeveralNodes }: Implementation) {
  async function twoRouters() {
    const open = await start();
    return [(await open()).router, (await open()).router] as const;
  }

  test("an operator's notification makes a serving node look again, and finds no node that has stopped", async () => {
    const [node, operator] = await twoRouters();
    const { notification, review } = await serve(node);
    expect(await operator.notify(node.node, { handle: 'ana' })).toBe(true);
    await eventually(() =>
      expect([...vi.mocked(notification).mock.calls, ...vi.mocked(review).mock.calls]).not.toEqual([]),
    );
    expect(await operator.notify('0b8e7f52-gone', { handle: 'ana' })).toBe(false);
    await node.close();
    await eventually(async () => expect(await operator.notify(node.node, { handle: 'ana' })).toBe(false));
  });

  test('an announcement reaches listeners on the node, from itself and from elsewhere, until they stop', async () => {
    const [node, operator] = await twoRouters();
    await serve(node);
    const [kept, stopped] = [vi.fn(), vi.fn()];
    node.listen('ana', kept);
    node.listen('ana', stopped)();
    node.announce('ana');
    await eventually(() => expect(kept).toHaveBeenCalled());
    kept.mockClear();
    operator.announce('ana');
    await eventually(() => expect(kept).toHaveBeenCalled());
    expect(stopped).not.toHaveBeenCalled();
  });

  test('a transport to no node closes', async () => {
    const [node] = await twoRouters();
    await serve(node);
    const close = vi.fn();
    node.connect('0b8e7f52-gone', { receive() {}, close }).send(bytes('anyone?'));
    expect(close).not.toHaveBeenCalled();
    await eventually(() => expect(close).toHaveBeenCalled());
  });

  if (!hasSeveralNodes) return;

  test('a node has a notification of mail by the time that its sender hears so', async () => {
    const [one, other] = await twoRouters();
    await serve(one);
    const { notification } = await serve(other);
    expect(await one.notify(other.node, { handle: 'ana', senderQueue: 'anonymous' })).toBe(true);
    expect(notification).toHaveBeenCalledWith({ handle: 'ana', senderQueue: 'anonymous' });
  });

  test('a transport carries whole batches both ways in order, and closes at both ends', async () => {
    const [one, other] = await twoRouters();
    const closedThere = vi.fn();
    await serve(one);
    await serve(other, {
      transport: (transport) => ({ receive: (batch) => transport.send(batch), close: closedThere }),
    });
    const sent = Array.from({ length: 50 }, (_, index) =>
      randomBytes(index % 10 === 0 ? BATCH_BYTES : index),
    );
    const echoed: Buffer[] = [];
    const transport = one.connect(other.node, { receive: (batch) => void echoed.push(batch), close() {} });
    for (const batch of sent) transport.send(batch);
    await eventually(() => expect(echoed).toHaveLength(sent.length));
    expect(echoed.every((batch, index) => sent[index].equals(batch))).toBe(true);
    transport.close();
    await eventually(() => expect(closedThere).toHaveBeenCalled());
  });
}

/** Declares all that the relay's rules ask of storage and routing. */
export function clusterContract(implementation: Implementation) {
  describe(`the store on ${implementation.name}`, () => storeContract(implementation));
  describe(`the router on ${implementation.name}`, () => routerContract(implementation));
}
