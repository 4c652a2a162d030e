import { expect, onTestFinished, test } from 'vitest';
import { RELAY_LIMITS } from '../../src/relay/limits.ts';
import { Mailbox } from '../../src/relay/away/mailbox.ts';
import { Drain } from '../../src/relay/live/drain.ts';
import { relayLog } from '../../src/relay/log.ts';
import { closeCluster } from '../../src/relay/store/router.ts';
import { openSqliteCluster } from '../../src/relay/store/sqlite/cluster.ts';
import { storeUnavailable } from '../../src/relay/store/store.ts';
import { SECOND } from '../../src/shared/clock.ts';
import { Multiplexer } from '../../src/tunnel/transport/multiplexer.ts';
import { rpcRespond } from '../../src/tunnel/transport/rpc.ts';
import { createTestClock } from '../support/clock.ts';
import { scratchFolder } from '../support/service.ts';

test.each([
  ['read', 'the store could not be read'],
  ['laptop', 'the laptop could not handle the batch'],
  ['room', 'the laptop cannot take it yet'],
  ['delete', 'could not be deleted'],
])('a drain that is stuck (%s) logs why, and delivers on its retry', async (failing, cause) => {
  const logged: unknown[] = [];
  const log = relayLog({ write: (line) => void logged.push(JSON.parse(line)) });
  const cluster = openSqliteCluster(scratchFolder(), log, 0);
  onTestFinished(() => closeCluster(cluster));
  const { next, deleteThrough } = cluster.store;
  const store = {
    ...cluster.store,
    next: (...args) => (failing === 'read' ? Promise.reject(storeUnavailable()) : next(...args)),
    deleteThrough: (...args) =>
      failing === 'delete' ? Promise.reject(storeUnavailable()) : deleteThrough(...args),
  };
  const clock = createTestClock();
  const counts = { heldRequests: 0, deliveredRequests: 0 };
  const context = { ...cluster, store, clock, log, counts, limits: RELAY_LIMITS };

  async function takeMail() {
    if (failing === 'laptop') throw new Error('a fault');
    return { delivered: failing === 'room' ? 0 : 1 };
  }
  const options = {
    mostCalls: 10,
    onCall: (_request, call) => void rpcRespond(call, takeMail(), () => {}),
    onClose() {},
  };
  const laptop = new Multiplexer(
    { send: (batch) => relay.receive(batch), close() {} },
    { ...options, dialled: true },
  );
  const relay = new Multiplexer(
    { send: (batch) => laptop.receive(batch), close() {} },
    { ...options, dialled: false },
  );

  await new Mailbox(context).hold('owner', 'sender', Buffer.from('sealed'));
  const drain = new Drain(context, relay, 'ana', 'owner');
  await drain.start();
  await drain.idle();
  expect(logged).toMatchObject([
    { msg: 'held mail is stuck', handle: 'ana', attempt: 1, cause: expect.stringContaining(cause) },
  ]);
  expect(drain.hasMail).toBe(true);

  failing = 'nothing';
  clock.advance(SECOND);
  await expect.poll(() => drain.hasMail).toBe(false);
  expect([counts.deliveredRequests, logged.length]).toEqual([1, 1]);
});
