import { randomBytes } from 'node:crypto';
import { queryObjects } from 'node:v8';
import { expect, test } from 'vitest';
import { Subscription } from '../../src/a2a/server/subscriptions/subscription.ts';
import { HTTP_LIMITS } from '../../src/a2a/http-limits.ts';
import { LIMITS, MB } from '../../src/shared/limits.ts';
import { relayedPath } from '../relay/paths.ts';
import { textMessage } from '../support/service.ts';
import { gist, subscribe } from './conformance/http.ts';
import { directPath, startScene } from './conformance/path.ts';
import { arrival } from './conformance/tasks.ts';
import { dial, dialAndStall, rpcRequest } from './sockets.ts';

/** Streams and waits that survive a garbage collection. */
const followersInMemory = () => queryObjects(Subscription, { format: 'count' });
const NONE = followersInMemory();

test('a subscriber that stops reading holds nobody up, and is dropped', async () => {
  const scene = await startScene();
  const bo = await scene.contact();
  const { id } = await bo.send('Keep me posted');
  const stalled = await dialAndStall(bo, rpcRequest(bo, 'SubscribeToTask', { id }));
  const prompt = await subscribe(bo, id);
  await prompt.next();

  // Well past what the system's socket buffers take.
  for (let count = 0; count < 60; count++) {
    await scene.answer(id, 'update', `Step ${count}`, { data: 'x'.repeat(MB / 4) });
    expect((await prompt.next()).statusUpdate.status.message.parts[0].text).toBe(`Step ${count}`);
  }
  await scene.answer(id, 'reply', 'Done.');
  expect((await prompt.rest()).map(gist)).toEqual(['artifact Done.', 'status COMPLETED']);
  stalled.socket.resume();
  await stalled.closed;
  expect(stalled.received()).not.toContain('Step 59');
});

test('a large task and a large reply reach each protocol version of subscriber whole', async () => {
  const scene = await startScene();
  const bo = await scene.contact();
  const [raw, base64] = [randomBytes(MB + 1).toString('base64'), randomBytes(3 * MB).toString('base64')];
  const { id, history } = await bo.send('', { parts: [{ text: '世界' }, { raw }] });
  expect(history).toBeUndefined();
  const current = await subscribe(bo, id);
  const legacy = await dial(bo, rpcRequest(bo, 'tasks/resubscribe', { id }));
  await legacy.until(raw.slice(-100));
  await scene.answer(id, 'reply', '', { files: [{ name: 'a.bin', base64 }] });

  const [{ task }, { artifactUpdate }, last] = await current.rest();
  expect(task.history[0].parts[0].text).toBe('世界');
  expect(task.history[0].parts[1].raw === raw && artifactUpdate.artifact.parts[0].raw === base64).toBe(true);
  expect(gist(last)).toBe('status COMPLETED');
  const unchunked = (await legacy.until('"final":true')).replaceAll(/\r\n[\da-f]+\r\n/g, '');
  expect([raw, base64].map((bytes) => unchunked.includes(`"bytes":"${bytes}"`))).toEqual([true, true]);
});

test.for([directPath, relayedPath()])(
  'a key with too much unread is told so, and no other: $name',
  async (path) => {
    const scene = await startScene(path);
    const [bo, cy] = [await scene.contact(), await scene.contact('cy')];
    const fileBytes = 18 * MB;
    const { id } = await bo.send('', { parts: [{ raw: Buffer.alloc(fileBytes).toString('base64') }] });
    const stalled = [];
    for (let unread = 0; unread < HTTP_LIMITS.unreadPerKeyBytes; unread += HTTP_LIMITS.streamedAnswerBytes)
      stalled.push(await dialAndStall(bo, rpcRequest(bo, unread ? 'GetTask' : 'SubscribeToTask', { id })));

    const ask = () => bo.rpc('GetTask', { id, historyLength: 0 });
    expect(await ask()).toMatchObject({ status: 429, error: { message: expect.stringContaining('unread') } });
    await cy.send('Not held up');
    stalled[0]!.socket.resume();
    await expect.poll(async () => (await ask()).status).toBe(200);
    stalled.push(await dialAndStall(bo, rpcRequest(bo, 'GetTask', { id })));
    expect((await ask()).status).toBe(429);
    stalled[1]!.socket.destroy();
    await expect.poll(async () => (await ask()).status).toBe(200);
  },
);

test('streams and waits leave no memory or timer when their callers go', async () => {
  const scene = await startScene();
  const bo = await scene.contact('bo', { waitSeconds: 240 });
  const { id } = await bo.send('Watch this', {}, { returnImmediately: true });
  const subscription = rpcRequest(bo, 'SubscribeToTask', { id });
  const callers = [
    await dial(bo, subscription),
    // The second waits behind the first on their one connection.
    await dial(bo, subscription + subscription),
    await dial(bo, rpcRequest(bo, 'SendMessage', { message: textMessage('I will wait') })),
  ];
  await expect.poll(followersInMemory).toBe(NONE + 4);

  callers[0]!.socket.end();
  callers[1]!.socket.resetAndDestroy();
  callers[2]!.socket.destroy();
  await expect.poll(followersInMemory).toBe(NONE);
  const isHeartbeatOrWait = (ms: number) =>
    ms <= LIMITS.streamHeartbeatMs || (ms > LIMITS.longestWaitMs / 2 && ms <= LIMITS.longestWaitMs);
  await expect.poll(() => scene.inbox.clock.timersDueIn().filter(isHeartbeatOrWait)).toEqual([]);
  expect(await scene.stored()).toHaveLength(2);
});

test('stopping answers each wait with its task, and ends each stream', async () => {
  const scene = await startScene();
  const bo = await scene.contact('bo', { waitSeconds: 240 });
  const waiting = bo.send('I will wait');
  const id = await arrival(scene);
  const stream = await subscribe(bo, id);
  await scene.inbox.stop();
  expect(await waiting).toMatchObject({ id, status: { state: 'TASK_STATE_SUBMITTED' } });
  expect((await stream.rest()).map(gist)).toEqual(['task SUBMITTED']);
});
