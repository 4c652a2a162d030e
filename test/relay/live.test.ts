import { once } from 'node:events';
import { get, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { KB, LIMITS, MB } from '../../src/shared/limits.ts';
import { envelope, gist, http, subscribe } from '../a2a/conformance/http.ts';
import { inStep, startRelayedService, startTestRelay } from '../support/relay.ts';
import { callerAt, eventually, startTestService, textMessage } from '../support/service.ts';
import { arrivals, heldAt, relayStatus, startCabled, stateOf } from './scenes.ts';

test('a frozen laptop is given up on once, later callers wait for nothing, and it needs no new connection', async () => {
  const { ana, relay, cable } = await startCabled();
  const bo = await ana.contact();
  const stream = await subscribe(bo, (await bo.send('before')).id);
  await inStep(ana);
  cable.stall();
  const large = 'x'.repeat(60 * KB);
  expect((await Promise.all([bo.send('first'), bo.send(large)])).map(stateOf)).toEqual([
    'SUBMITTED',
    'SUBMITTED',
  ]);
  expect(gist(await stream.next())).toBe('task SUBMITTED');
  await bo.send('later');
  expect(relay.lines.filter((line) => line.includes('gone silent'))).toHaveLength(1);

  cable.mend();
  await eventually(async () => expect(await heldAt(relay)).toBe(0));
  expect(arrivals(ana).toSorted()).toEqual(['before', 'first', 'later', large]);
  expect((await bo.result('ListTasks', {})).totalSize).toBe(4);
  expect(relay.lines.join()).not.toContain('disconnected');
});

test('a request that the laptop was waiting on is answered by the relay when the connection drops', async () => {
  const { ana, cable, reconnect } = await startCabled();
  const bo = await ana.contact('bo', { waitSeconds: 200 });
  await inStep(ana);
  const waiting = bo.send('x'.repeat(60 * KB));
  await eventually(() => expect(arrivals(ana)).toHaveLength(1));
  cable.cut();
  const { id } = await waiting;
  await reconnect();
  expect((await ana.call('tasks.list', {})).items).toMatchObject([{ id }]);
});

test('a caller that hangs up frees its stream at the laptop', async () => {
  const { ana } = await startRelayedService();
  const bo = await ana.contact();
  const { id } = await bo.send('Watch me');
  const streams = await Promise.all(Array.from({ length: LIMITS.streamsPerKey }, () => subscribe(bo, id)));
  expect((await subscribe(bo, id)).status).toBe(429);
  streams[0].drop();
  await eventually(async () => expect((await subscribe(bo, id)).status).toBe(200));
});

test('a caller that does not read a large answer holds up nobody else', async () => {
  const { ana } = await startRelayedService();
  const bo = await ana.contact();
  const raw = 'A'.repeat(16 * MB);
  const { id } = await bo.send('', { parts: [{ raw }] }, { historyLength: 0 });
  const [unread] = await once(
    get(`${bo.address}tasks/${id}`, { headers: { authorization: `Bearer ${bo.key}` } }),
    'response',
  );
  expect(stateOf(await bo.send('quick'))).toBe('SUBMITTED');
  expect(((await json(unread)) as any).history[0].parts[0].raw === raw).toBe(true);
});

test('a large body is not asked for until its key has been checked, and one of no stated length works', async () => {
  const { ana, publicAddress } = await startRelayedService();
  const refused = request(publicAddress, {
    method: 'POST',
    headers: { authorization: 'Bearer wrong', 'content-length': 20 * MB, expect: '100-continue' },
  });
  refused
    .on('continue', () => expect.unreachable())
    .on('error', () => {})
    .flushHeaders();
  expect((await once(refused, 'response'))[0].statusCode).toBe(401);
  refused.destroy();

  const chunked = request(publicAddress, {
    method: 'POST',
    headers: { authorization: `Bearer ${(await ana.contact()).key}` },
  });
  const body = JSON.stringify(envelope('SendMessage', { message: textMessage('in pieces') }));
  chunked.write(body.slice(0, 20));
  expect((await once(chunked.end(body.slice(20)), 'response'))[0].statusCode).toBe(200);
  expect(arrivals(ana)).toEqual(['in pieces']);
});

test("a body past the relay's memory is refused, and the memory comes back", async () => {
  const { ana } = await startRelayedService({ limits: { ownerBodyBytes: MB } });
  const bo = await ana.contact();
  const sendFile = (size: number) =>
    bo.send('', { parts: [{ raw: 'A'.repeat(size) }] }, { historyLength: 0 });
  await expect(sendFile(2 * MB)).rejects.toMatchObject({ status: 503 });
  for (let round = 0; round < 3; round++) expect(stateOf(await sendFile(700 * KB))).toBe('SUBMITTED');
});

test('owners on one relay are apart, and an unknown handle is told so in its own binding', async () => {
  const { ana, relay } = await startRelayedService();
  const dee = await startTestService({ handle: 'dee' });
  const deesAddress = await relay.join(dee);
  const bo = await ana.contact();
  await dee.stop();
  await expect(callerAt(deesAddress, bo.key).send('wrong door')).rejects.toMatchObject({ status: 401 });
  expect(await callerAt(`${relay.url}/a2a/nobody/main/`).rpc('GetTask', { id: 'x' })).toMatchObject({
    status: 404,
    jsonrpc: '2.0',
  });
  expect((await http(`${relay.url}/.well-known/agent-card.json`)).json.error.message).toContain(
    '/a2a/HANDLE/',
  );
});

test('with a host for each handle, the root card is found, present or away, and names that host', async () => {
  const relay = await startTestRelay({
    publicUrl: 'https://relay.example',
    hostPerHandle: true,
    metrics: { host: '127.0.0.1', port: 0 },
  });
  const ana = await startTestService();
  const address = await relay.join(ana);
  expect(address).toBe('https://ana.relay.example/a2a/ana/main/');
  async function cardAt(host: string) {
    const headers = { host, 'x-forwarded-host': 'other.example' };
    return (await json(
      (await once(get(`${relay.url}/.well-known/agent-card.json`, { headers }), 'response'))[0],
    )) as any;
  }
  expect((await cardAt('ANA.relay.example:443')).url).toBe(address);
  await ana.stop();
  expect((await cardAt('ana.relay.example')).url).toBe(address);
  expect((await cardAt('ana.other.example')).error.code).toBe('agent_not_found');

  const isKnown = async (domain: string) =>
    (await fetch(new URL(`/known-host?domain=${domain}`, relay.metricsUrl))).ok;
  expect([await isKnown('ana.relay.example'), await isKnown('bo.relay.example')]).toEqual([true, false]);
});

test('a relay that stops answers what is under way, and its laptop comes back by itself', async () => {
  const { ana, relay } = await startRelayedService();
  const bo = await ana.contact('bo', { waitSeconds: 200 });
  await inStep(ana);
  const waiting = bo.send('under way');
  await eventually(() => expect(arrivals(ana)).toHaveLength(1));
  await relay.stop();
  expect(stateOf(await waiting)).toBe('SUBMITTED');
  await eventually(async () => expect((await relayStatus(ana)).problem).toContain('nothing is listening'));
  await relay.restart();
  await inStep(ana);
  expect(arrivals(ana)).toEqual(['under way']);
});

test('a caller that offers an upgrade to HTTP/2 is answered as it is', async () => {
  const { ana, publicAddress } = await startRelayedService();
  const authorization = `Bearer ${(await ana.contact()).key}`;
  const sent = request(publicAddress, {
    method: 'POST',
    headers: { authorization, connection: 'Upgrade', upgrade: 'h2c' },
  });
  sent.end(JSON.stringify(envelope('SendMessage', { message: textMessage('from Java') })));
  expect((await once(sent, 'response'))[0].statusCode).toBe(200);
  expect(arrivals(ana)).toEqual(['from Java']);
});
