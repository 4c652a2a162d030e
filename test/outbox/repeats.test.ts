// A message is sent again by itself only if that cannot repeat any work.
import { expect, onTestFinished, test } from 'vitest';
import { discover } from '../../src/a2a/client/discovery.ts';
import { restoreInbox } from '../../src/service/restore.ts';
import { createGuardedClient } from '../../src/shared/http/guarded-client.ts';
import { HOUR } from '../../src/shared/clock.ts';
import { MB } from '../../src/shared/limits.ts';
import { eventually, scratchFolder, startTestService } from '../support/service.ts';
import { startSdkAgent } from './sdk-agent.ts';
import { startSender } from './sender.ts';

const isSend = ({ url, body }) => url.endsWith('message:send') || body?.method === 'SendMessage';
const onSend = (answer) => (request, response, next) => (isSend(request) ? answer(response) : next());
const message = (parts: string) => `{"message":{"messageId":"m","parts":[${parts}]}}`;

const UNCONFIRMED: [cause: string, answer: (response) => void][] = [
  ['HTTP 500', (response) => response.sendStatus(500)],
  ['HTTP 503', (response) => response.sendStatus(503)],
  ['HTTP 504', (response) => response.status(504).set('retry-after', '1').end()],
  ['Boom', (response) => response.json({ error: { code: -32603, message: 'Boom' } })],
  ['connection closed', (response) => response.socket.destroy()],
  ['other than JSON', (response) => response.send('<p>Thanks</p>')],
  [
    'limit of 128 MB',
    (response) =>
      response
        .type('json')
        .set('content-length', 200 * MB)
        .write('{'),
  ],
  ['limit of 16 MB', (response) => response.type('json').send(message(`{"text":"${'a'.repeat(17 * MB)}"}`))],
  ['more than 5000 parts', (response) => response.type('json').send(message(`${'{},'.repeat(5000)}{}`))],
];

test('a message that may have run waits for the owner', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent({ binding: 'HTTP+JSON' })]);
  const ids: string[] = [];
  for (const [cause, answer] of UNCONFIRMED) {
    agent.intercept(onSend(answer));
    const id = await ana.send(agent.origin);
    await ana.shows(id, { state: 'stuck', mayHaveRun: true, problem: expect.stringContaining(cause) });
    expect((await ana.thread(id))[1]).toMatch(/^note: This may have run\. /);
    ids.push(id);
  }
  agent.intercept();
  ana.clock.advance(HOUR);
  ana.service.wake();
  // Writing more is no consent either.
  await ana.call('outbound.followUp', { id: ids[1], text: 'Hello?' });
  await ana.shows(ids[1], { state: 'stuck', mayHaveRun: true });
  await ana.call('outbound.retry', { id: ids[0] });
  await ana.shows(ids[0], { state: 'following', mayHaveRun: false });
  expect(agent.requests.filter(isSend)).toHaveLength(UNCONFIRMED.length + 1);
});

test('a message that was turned away goes again by itself', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  agent.intercept(onSend((response) => response.status(503).set('retry-after', '60').end()));
  const id = await ana.send(agent.origin);
  await ana.shows(id, { state: 'queued', mayHaveRun: false, problem: expect.stringContaining('503') });
  agent.intercept();
  ana.clock.advance(HOUR);
  await ana.shows(id, { state: 'following' });
});

test('neither a restart nor an early retry repeats a message that is on its way', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  agent.intercept(onSend(() => {}));
  const id = await ana.send(agent.origin);
  await eventually(() => expect(agent.calls('SendMessage')).toHaveLength(1));
  await ana.call('outbound.retry', { id });
  await ana.restart();
  await ana.shows(id, { state: 'stuck', mayHaveRun: true });
  expect(agent.calls('SendMessage')).toHaveLength(1);
});

test('a follow-up that may have run can be skipped, and its answer still comes', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  const id = await ana.send(agent.origin);
  const execution = await agent.execution();
  await ana.shows(id, { state: 'following' });
  await expect(ana.call('outbound.retry', { id, skip: true })).rejects.toThrow('no stuck follow-up');
  agent.intercept(onSend((response) => response.sendStatus(502)));
  await ana.call('outbound.followUp', { id, text: 'In Oslo.' });
  await ana.shows(id, { state: 'stuck', mayHaveRun: true });
  execution.status('completed', 'Yes.');
  await ana.call('outbound.retry', { id, skip: true });
  await ana.reaches(id, 'completed');
  expect((await ana.thread(id)).at(-1)).toBe('them: Yes.');
  expect(agent.calls('SendMessage')).toHaveLength(2);
});

test('an Intray gets a message again, unless it could not tell that it is a repeat', async () => {
  const card = { capabilities: { extensions: [{ uri: 'urn:intray:inbox:v1' }] } };
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent({ card })]);
  agent.intercept(onSend((response) => response.sendStatus(502)));
  await ana.shows(await ana.send(agent.origin), { state: 'stuck', mayHaveRun: true });
  const id = await ana.send(agent.origin, { key: 'k1' });
  await ana.shows(id, { state: 'queued', problem: expect.stringContaining('502') });
  agent.intercept();
  ana.clock.advance(HOUR);
  await ana.shows(id, { state: 'following' });
});

test('a private Intray is known for one, though it shows no card', async () => {
  const bo = await startTestService({ handle: 'bo' });
  await bo.call('agents.set', { agent: 'main', visibility: 'private' });
  const { address, key } = await bo.contact('ana');
  const client = createGuardedClient(async () => [{ address: '127.0.0.1', family: 4 }]);
  onTestFinished(client.close);
  const target: any = {
    client,
    clock: bo.clock,
    address,
    key,
    isOwnerEntered: true,
    signal: new AbortController().signal,
  };
  expect(await discover(target, address)).toMatchObject({ isIntray: true });
});

test('whatever was unsent in a backup may have run since', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  agent.intercept(onSend((response) => response.sendStatus(400)));
  const refused = await ana.send(agent.origin);
  await ana.shows(refused, { state: 'stuck', mayHaveRun: false });
  agent.intercept(onSend((response) => response.status(503).set('retry-after', '60').end()));
  const waiting = await ana.send(agent.origin);
  await ana.shows(waiting, { state: 'queued', problem: expect.stringContaining('503') });
  const [home, passphrase] = [scratchFolder(), 'a long passphrase'];
  const { path } = await ana.call('backup.write', { path: `${scratchFolder()}/backup`, passphrase });
  await ana.stop();
  agent.intercept();

  await restoreInbox({ home, path, passphrase, replace: false });
  const restored = await startSender({ home });
  await restored.call('settings.set', { webhooksPaused: false });
  restored.clock.advance(HOUR);
  for (const id of [refused, waiting]) await restored.shows(id, { state: 'stuck', mayHaveRun: true });
  expect(agent.calls('SendMessage')).toHaveLength(2);
});
