import { expect, onTestFinished, test } from 'vitest';
import { HTTP_LIMITS } from '../../src/a2a/http-limits.ts';
import { createA2aServer } from '../../src/a2a/server/fastify-listener.ts';
import { LIMITS, MB } from '../../src/shared/limits.ts';
import { systemClock } from '../../src/shared/clock.ts';
import { textMessage } from '../support/service.ts';
import { envelope } from './conformance/http.ts';
import { startScene } from './conformance/path.ts';
import { dial, head, rpcRequest } from './sockets.ts';

const hello = () => ({ message: textMessage('Hello') });

/** Announces a body. The server's go-ahead or error shows that it has judged the headers. */
async function announce(target: { address: string; key?: string }, bytes: number) {
  const caller = await dial(target, head(target, { 'content-length': bytes, expect: '100-continue' }));
  return { ...caller, status: Number((await caller.until('\r\n\r\n')).slice(9, 12)) };
}

test('a request that comes a few bytes at a time, or offers HTTP/2, is served', async () => {
  const bo = await (await startScene()).contact();
  const dribbler = await dial(bo);
  dribbler.socket.setNoDelay();
  const request = Buffer.from(rpcRequest(bo, 'SendMessage', { message: textMessage('世界'.repeat(20)) }));
  for (let at = 0; at < request.length; at += 7) {
    dribbler.socket.write(request.subarray(at, at + 7));
    await new Promise(setImmediate);
  }
  await dribbler.until(Buffer.from('世界'.repeat(20)).toString('latin1'));

  // Java's client does this on every plain connection.
  const upgrade = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': '' };
  await (await dial(bo, rpcRequest(bo, 'SendMessage', hello(), upgrade))).until('TASK_STATE_SUBMITTED');
});

test('a body that is cut short stores nothing, and gives its memory back', async () => {
  const scene = await startScene();
  const bo = await scene.contact();
  const json = JSON.stringify(envelope('SendMessage', hello()));
  for (const hangUp of ['end', 'resetAndDestroy'] as const) {
    const three = [];
    for (let count = 0; count < 3; count++) three.push(await announce(bo, LIMITS.requestBytes));
    expect(three.map(({ status }) => status)).toEqual([100, 100, 100]);
    expect((await announce(bo, MB)).status).toBe(429);
    for (const { socket } of three) socket.write(json, () => socket[hangUp]());
    await Promise.all(three.map(({ closed }) => closed));
    await bo.result('ListTasks', {});
  }
  expect(await scene.stored()).toEqual([]);
  expect(scene.inbox.logged.filter(({ level }) => level === 'error')).toEqual([]);
});

test('an error comes before the body is asked for, and a sender that goes on is cut off', async () => {
  const scene = await startScene();
  const bo = await scene.contact();
  expect((await announce({ ...bo, key: 'wrong' }, MB)).status).toBe(401);
  expect((await announce(bo, LIMITS.requestBytes + 1)).status).toBe(413);

  const stubborn = await dial(bo, `${head(bo, { 'content-length': 10 * LIMITS.requestBytes })}{`);
  await stubborn.until('32 MB');
  await scene.advance(HTTP_LIMITS.lingerMs);
  await stubborn.closed;
});

test('a key that is revoked while its body arrives delivers nothing', async () => {
  const scene = await startScene();
  const bo = await scene.contact();
  const json = JSON.stringify(envelope('SendMessage', hello()));
  const caller = await announce(bo, json.length);
  await scene.owner('keys.revoke', { id: bo.keyId });
  caller.socket.write(json);
  await caller.until('revoked');
  expect(await scene.stored()).toEqual([]);
});

test('stalled strangers never hold up a contact, and soon give way to other strangers', async () => {
  const scene = await startScene();
  const [bo, stranger] = [await scene.contact(), await scene.stranger()];
  scene.inbox.clock.freeze();
  const stalled = [];
  for (let count = 0; count < LIMITS.anonymousConnections; count++)
    stalled.push(await announce(stranger, 1000));
  expect((await stranger.rpc('SendMessage', hello())).status).toBe(429);
  await bo.send('Not held up');

  await scene.advance(HTTP_LIMITS.slowTransferMs);
  await stranger.send('My turn');
  await stalled[0]!.closed;
});

test('large bodies share a budget that leaves room for small ones', async () => {
  const scene = await startScene();
  const contacts = [await scene.contact('a'), await scene.contact('b'), await scene.contact('c')] as const;
  scene.inbox.clock.freeze();
  const senders = [];
  for (const contact of contacts)
    for (let count = 0; count < 3; count++) senders.push(await announce(contact, LIMITS.requestBytes));
  expect(senders.map(({ status }) => status)).toEqual([100, 100, 100, 100, 100, 100, 503, 503, 503]);
  for (const contact of contacts) await contact.send('A small one');

  await scene.advance(HTTP_LIMITS.slowTransferMs);
  expect((await announce(contacts[2], LIMITS.requestBytes)).status).toBe(100);
  await senders[0]!.closed;
});

test('a silent or unreadable connection is closed, and one that waits for its answer is not', async () => {
  const answerNow = Promise.withResolvers<void>();
  const app = createA2aServer({
    isPublicOrigin: () => false,
    clock: systemClock,
    log: { info() {}, warn() {}, error() {} },
    trustProxy: () => false,
    async handle(request, reply) {
      await request.readBody(MB);
      await answerNow.promise;
      reply.send(200, {}, 'worth the wait');
    },
  });
  onTestFinished(() => app.close());
  const { headersMs, stalledSocketMs, wholeRequestMs } = HTTP_LIMITS;
  expect(app.server).toMatchObject({
    headersTimeout: headersMs,
    timeout: stalledSocketMs,
    requestTimeout: wholeRequestMs,
  });
  // Node keeps these times itself, so the test shortens them.
  app.server.setTimeout(1000);
  const target = { address: `${await app.listen({ host: '127.0.0.1', port: 0 })}/a2a/ana/main/` };

  const patient = await dial(target, rpcRequest(target, 'GetTask', {}));
  const stalled = ['', 'POST /a2a/ana/main/ HTTP/1.1\r\nhos', `${head(target, { 'content-length': 9 })}{`];
  await Promise.all(stalled.map(async (text) => (await dial(target, text)).closed));
  answerNow.resolve();
  await patient.until('worth the wait');

  await (await dial(target, 'HELLO\r\n\r\n')).until('"code":"invalid_request"');
  await (await dial(target, head(target, { padding: 'x'.repeat(20_000) }))).until('limit of 16 KB');
});
