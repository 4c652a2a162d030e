import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MB } from '../../src/shared/limits.ts';
import { Mailbox } from '../../src/relay/away/mailbox.ts';
import { SealedTaskRecord } from '../../src/relay/away/sealed-task-record.ts';
import { listHandles, setSuspended } from '../../src/relay/operator.ts';
import { startCable } from '../relay/cable.ts';
import { arrivals, relayStatus, stateOf } from '../relay/scenes.ts';
import { inStep } from '../support/relay.ts';
import { callerAt, eventually, startTestService, textMessage } from '../support/service.ts';
import { connectDirectly, openTestCluster, startNats, startTwoNodes } from './nodes.ts';

async function startAna(options: Parameters<typeof startTwoNodes>[0] = {}) {
  const nodes = await startTwoNodes(options);
  const ana = await startTestService();
  await nodes.home.join(ana);
  const bo = await ana.contact();
  await inStep(ana);
  const viaEach = [nodes.front, nodes.home].map(({ url }) => callerAt(`${url}/a2a/ana/main/`, bo.key));
  async function wake() {
    await ana.restart();
    await inStep(ana);
  }
  return { ...nodes, ana, bo, viaEach, wake };
}

test("a contact's quota is exact when both nodes take its mail at once", async () => {
  const { ana, viaEach, wake } = await startAna({ limits: { heldMessages: 25 } });
  await ana.stop();
  const answers = await Promise.all(
    Array.from({ length: 60 }, (_, index) =>
      viaEach[index % 2].rpc('SendMessage', { message: textMessage(`${index}`) }),
    ),
  );
  const taken = answers.flatMap(({ status }, index) => (status === 200 ? [`${index}`] : []));
  expect([taken.length, answers.filter(({ status }) => status === 429).length]).toEqual([25, 35]);
  await wake();
  expect(arrivals(ana).toSorted()).toEqual(taken.toSorted());
});

test('a revocation holds at every node once the relay has confirmed it', async () => {
  const { ana, bo, viaEach, wake } = await startAna();
  const { id } = await bo.send('before');
  await ana.stop();
  for (const caller of viaEach) expect((await caller.get(id)).id).toBe(id);
  await wake();
  await ana.call('keys.revoke', { id: bo.keyId });
  await ana.stop();
  for (const caller of viaEach) await expect(caller.get(id)).rejects.toMatchObject({ status: 401 });
});

test("a cancel at one node that crosses the owner's reply through another leaves one final state", async () => {
  const { ana, bo, viaEach, wake } = await startAna();
  const states = (id: string) => Promise.all(viaEach.map(async (caller) => stateOf(await caller.get(id))));
  onTestFinished(() => void vi.restoreAllMocks());

  /** The owner wakes, replies and leaves again just as the cancel's node reaches this step. */
  async function cancelAcrossReply(
    prototype: Record<string, (...given: unknown[]) => Promise<unknown>>,
    step: string,
  ) {
    const { id } = await bo.send('Book it');
    await ana.stop();
    const original = prototype[step];
    vi.spyOn(prototype, step).mockImplementationOnce(async function (this: unknown, ...given) {
      await wake();
      await ana.call('tasks.answer', { id, kind: 'reply', text: 'Booked' });
      await ana.stop();
      return original.apply(this, given);
    });
    const { error, result } = await viaEach[0].rpc('CancelTask', { id });
    const whileAway = await states(id);
    await wake();
    return [error?.code ?? stateOf(result), ...new Set([...whileAway, ...(await states(id))])];
  }

  expect(await cancelAcrossReply(SealedTaskRecord.prototype, 'setCanceling')).toEqual([-32_002, 'COMPLETED']);
  expect(await cancelAcrossReply(Mailbox.prototype, 'hold')).toEqual(['CANCELED', 'CANCELED']);
});

test('each node counts rates for itself while the laptop is away, and the laptop counts for all', async () => {
  const { ana, front, home } = await startAna();
  async function statuses(key: string) {
    const seen = [];
    for (const { url } of [front, home, front, home])
      seen.push(
        (await callerAt(`${url}/a2a/ana/main/`, key).rpc('SendMessage', { message: textMessage('x') }))
          .status,
      );
    return seen;
  }
  const [cy, dee] = [
    await ana.contact('cy', { sendsPerMinute: 1 }),
    await ana.contact('dee', { sendsPerMinute: 1 }),
  ];
  await inStep(ana);
  expect(await statuses(cy.key)).toEqual([200, 429, 429, 429]);
  await ana.stop();
  expect(await statuses(dee.key)).toEqual([200, 200, 429, 429]);
});

test("a file larger than NATS's payload limit crosses nodes, live and held, and is sealed in NATS", async () => {
  const { ana, bo, nats, wake } = await startAna();
  const raw = randomBytes(3 * MB).toString('base64');
  const parts = [{ text: 'a private matter' }, { raw }];
  const live = await bo.send('', { parts });
  await ana.stop();
  const held = await bo.send('', { parts });

  const { manager } = await connectDirectly(nats.urls);
  let stored = '';
  for await (const { config, state } of manager.streams.list())
    for (let seq = Math.max(state.first_seq, 1); seq <= state.last_seq; seq++) {
      const message = await manager.streams.getMessage(config.name, { seq });
      stored += `${message?.subject} ${message?.string()}\n`;
    }
  expect(stored.length).toBeGreaterThan(3 * MB);
  for (const secret of ['a private matter', raw.slice(0, 40), bo.key, live.id, held.id])
    expect(stored.includes(secret)).toBe(false);

  await wake();
  for (const { id } of [live, held]) expect((await bo.get(id)).history[0].parts[1].raw === raw).toBe(true);
});

test("when the laptop's node stops, the other holds its mail, until a node is back in its place", async () => {
  const { ana, bo, front, home } = await startAna();
  await bo.send('live');
  await home.stop();
  await bo.send('held');
  expect(await front.withCluster(listHandles)).toMatchObject([{ state: 'away', heldMessages: 1 }]);
  await home.restart();
  ana.service.wake();
  await inStep(ana);
  await bo.send('live again');
  expect(arrivals(ana)).toEqual(['live', 'held', 'live again']);
});

test("an operator's suspension reaches the node with the laptop", async () => {
  const { ana, viaEach, front } = await startAna();
  await front.withCluster((cluster) => setSuspended(cluster, 'ana', true));
  await eventually(async () => expect((await relayStatus(ana)).problem).toContain('has suspended ana'));
  for (const caller of viaEach) await expect(caller.send('x')).rejects.toMatchObject({ status: 403 });
});

test('without NATS nothing is taken, and everything goes on once it is back', async () => {
  const { ana, bo, front, server, wake } = await startAna();
  await ana.stop();
  await bo.send('before');
  await server.kill();
  await expect(bo.send('refused')).rejects.toMatchObject({ status: 503 });
  await eventually(async () =>
    expect(await (await fetch(`${front.url}/healthz`)).text()).toContain('NATS cannot be reached'),
  );
  await server.start();
  await eventually(() => bo.send('after', { messageId: 'after' }));
  await wake();
  expect(arrivals(ana)).toEqual(['before', 'after']);
});

test('a node that was cut off from NATS drops its transports, and then looks at everything again', async () => {
  const { urls } = await startNats();
  const cable = await startCable(urls[0].replace('nats:', 'http:'));
  const { router } = await openTestCluster({ urls: [cable.url.replace('http:', 'nats:')], shards: 1 });
  const { router: peer } = await openTestCluster({ urls });
  const [review, listener, closed, received] = Array.from({ length: 4 }, () => vi.fn());
  await router.serve({ transport: vi.fn(), notification() {}, review });
  await peer.serve({ transport: () => ({ receive: received, close() {} }), notification() {}, review() {} });
  router.listen('ana', listener);
  router.connect(peer.node, { receive() {}, close: closed }).send(Buffer.from('x'));
  await eventually(() => expect(received).toHaveBeenCalled());

  cable.cut();
  await eventually(() => expect(closed).toHaveBeenCalled());
  await eventually(async () => expect(await peer.notify(router.node, { handle: 'ana' })).toBe(false));
  review.mockClear();
  listener.mockClear();
  cable.mend();
  await eventually(() => {
    expect(review).toHaveBeenCalled();
    expect(listener).toHaveBeenCalled();
  });
  expect(await peer.notify(router.node, { handle: 'ana' })).toBe(true);
});

test('a transport that misses a message closes, and delivers nothing after the gap', async () => {
  const { urls } = await startNats();
  const { router } = await openTestCluster({ urls, shards: 1 });
  const [receive, close] = [vi.fn(), vi.fn()];
  await router.serve({ transport: () => ({ receive, close }), notification() {}, review() {} });
  const { client } = await connectDirectly(urls);
  for (const step of ['open.0', 'data.1', 'data.3', 'data.4'])
    client.publish(`intray.wire.${router.node}.peer.one.${step}`, step);
  await eventually(() => expect(close).toHaveBeenCalled());
  expect(receive.mock.calls.map(String)).toEqual(['data.1']);
});
