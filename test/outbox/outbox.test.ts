import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/shared/clock.ts';
import { startCable } from '../relay/cable.ts';
import { arrivals } from '../relay/scenes.ts';
import { eventually, startTestService } from '../support/service.ts';
import { startSdkAgent } from './sdk-agent.ts';
import { startSender } from './sender.ts';

const someProblem = expect.any(String);
const onRpc = (answer) => (request, response, next) =>
  request.body?.method ? answer(request, response) : next();

test('a task written offline goes out after a restart, once there is a network', async () => {
  let isOnline = false;
  const lookup = async () => {
    if (!isOnline) throw Object.assign(new Error('offline'), { code: 'EAI_AGAIN' });
    return [{ address: '127.0.0.1', family: 4 }];
  };
  const [ana, agent] = await Promise.all([
    startSender({ lookup }),
    startSdkAgent({ bare: [{ text: 'No.' }] }),
  ]);
  const id = await ana.send(agent.origin.replace('127.0.0.1', 'weather.test'));
  await ana.shows(id, { state: 'queued', problem: expect.stringContaining('could not be looked up') });
  expect((await ana.call('tasks.list', { folder: 'sent' })).items).toMatchObject([{ id, outbox: 'queued' }]);
  await ana.restart();
  isOnline = true;
  ana.service.wake();
  await ana.reaches(id, 'completed');
});

test('a retry is the same message, and waits as long as Retry-After says, a wake notwithstanding', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  agent.intercept(onRpc((_, response) => response.status(429).set('retry-after', '3600').end()));
  const id = await ana.send(agent.origin);
  await ana.shows(id, { state: 'queued', problem: expect.stringContaining('HTTP 429') });
  agent.intercept();
  ana.service.wake();
  await ana.call('outbound.followUp', { id, text: 'In Oslo.' });
  expect((await ana.shows(id, { state: 'queued' })).nextAttemptAt! - ana.clock.now()).toBeGreaterThan(
    58 * MINUTE,
  );

  ana.clock.advance(HOUR);
  const { taskId } = await agent.execution(2);
  const [refused, again, followUp] = agent.calls('SendMessage').map(({ body }) => body.params.message);
  expect(again).toEqual(refused);
  expect(followUp).toMatchObject({ taskId, parts: [{ text: 'In Oslo.' }] });
});

test('polling backs off while a task is quiet, and carries on after a restart', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent({ streaming: false })]);
  const id = await ana.send(agent.origin);
  await ana.shows(id, { state: 'following' });
  ana.clock.advance(DAY);
  await eventually(async () =>
    expect((await ana.shows(id, {})).nextAttemptAt! - ana.clock.now()).toBeGreaterThan(10 * MINUTE),
  );
  await ana.restart();
  (await agent.execution()).status('completed', 'Yes.');
  ana.clock.advance(20 * MINUTE);
  await ana.reaches(id, 'completed');
  expect(agent.calls('SubscribeToTask')).toEqual([]);
});

test('a stream is used in place of polling, and only the reply raises a notification', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  const arrivals = [];
  ana.service.listen((event) => event.type === 'arrived' && arrivals.push(event));
  const id = await ana.send(agent.origin);
  const execution = await agent.execution();
  await eventually(() => expect(agent.calls('SubscribeToTask')).toHaveLength(1));
  for (const text of ['Looking.', 'Looking.', 'Nearly there.']) execution.status('working', text);
  await eventually(async () =>
    expect(await ana.thread(id)).toEqual(['us: Will it rain?', 'them: Looking.', 'them: Nearly there.']),
  );
  expect(agent.calls('GetTask')).toEqual([]);
  execution.status('completed', 'Umbrellas advised.');
  await eventually(() => expect(arrivals).toMatchObject([{ count: 1, latest: { id, state: 'completed' } }]));
  await eventually(async () =>
    expect((await ana.call('search.tasks', { query: 'umbrellas' })).items).toHaveLength(1),
  );
});

test('the same question asked twice is shown twice', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  const id = await ana.send(agent.origin);
  (await agent.execution(1)).status('input-required', 'Where?');
  await ana.reaches(id, 'input-required');
  await ana.call('outbound.followUp', { id, text: 'Here.' });
  (await agent.execution(2)).status('input-required', 'Where?');
  await ana.reaches(id, 'input-required');
  expect(await ana.thread(id)).toEqual(['us: Will it rain?', 'them: Where?', 'us: Here.', 'them: Where?']);
});

test('a refused message is stuck with the reason, is not retried, and goes when the owner says', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  agent.intercept(
    onRpc(({ body }, response) =>
      response.json({ jsonrpc: '2.0', id: body.id, error: { code: -32005, message: 'No\ntext, please' } }),
    ),
  );
  const id = await ana.send(agent.origin);
  await ana.shows(id, {
    state: 'stuck',
    needsKey: false,
    nextAttemptAt: null,
    problem: expect.stringContaining('“No text, please”'),
  });
  expect(await ana.get(id)).toMatchObject({ unread: true, outbox: 'stuck' });
  agent.intercept();
  await ana.call('outbound.retry', { id });
  await ana.shows(id, { state: 'following', problem: null });
});

test('a refused follow-up is reported, and the question stands', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  const id = await ana.send(agent.origin);
  (await agent.execution()).status('input-required', 'Where?');
  await ana.reaches(id, 'input-required');
  agent.intercept((request, response, next) =>
    request.body?.method === 'SendMessage' ? response.status(413).end() : next(),
  );
  await ana.call('outbound.followUp', { id, text: 'Everywhere.' });
  await ana.reaches(id, 'input-required');
  expect((await ana.thread(id)).slice(3)).toEqual([
    expect.stringMatching(/^note: Your last message was not delivered.*HTTP 413/),
    'note: They are waiting for more from you.',
  ]);
});

test('a task that the agent has forgotten is stuck after a few looks', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent({ streaming: false })]);
  const id = await ana.send(agent.origin);
  await ana.shows(id, { state: 'following' });
  agent.intercept(
    onRpc(({ body }, response) =>
      response.json({ jsonrpc: '2.0', id: body.id, error: { code: -32001, message: 'Not found' } }),
    ),
  );
  await eventually(async () => {
    ana.service.wake();
    expect((await ana.get(id)).outbox).toBe('stuck');
  });
});

test('a task canceled before it could go is never sent', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  await ana.call('settings.set', { webhooksPaused: true });
  const [canceled, kept] = [await ana.send(agent.origin, { text: 'Oops' }), await ana.send(agent.origin)];
  await ana.shows(kept, { state: 'queued', problem: expect.stringContaining('paused') });
  await ana.call('outbound.cancel', { id: canceled });
  expect(agent.requests).toEqual([]);
  await ana.call('settings.set', { webhooksPaused: false });
  await ana.shows(kept, { state: 'following' });
  expect(agent.executions.map(({ message }) => message.parts)).toEqual([[{ text: 'Will it rain?' }]]);
});

test('a cancel made while the message is on its way follows it', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  const { promise: intercepted, resolve: onIntercept } = Promise.withResolvers<() => void>();
  agent.intercept((request, _, next) =>
    request.body?.method === 'SendMessage' ? onIntercept(next) : next(),
  );
  const id = await ana.send(agent.origin);
  const release = await intercepted;
  await ana.call('outbound.cancel', { id });
  release();
  await eventually(() => expect(agent.canceled).toHaveLength(1));
  await ana.shows(id, { state: 'settled' });
});

test('a cancel breaks off a file that is still going up, so that the task never arrives', async () => {
  const [ana, bo] = await Promise.all([startSender(), startTestService()]);
  const { address, key } = await bo.contact('ana');
  const cable = await startCable(address);
  const cabled = cable.url + new URL(address).pathname;
  await bo.call('settings.set', { publicUrl: cable.url });
  await ana.shows(await ana.send(cabled, { key, text: 'First' }), { state: 'following' });

  const held = cable.holdUpAfter(100_000);
  const id = await ana.send(cabled, { files: [{ name: 'wrong.bin', base64: 'A'.repeat(28_000_000) }] });
  await held;
  await ana.call('outbound.cancel', { id });
  cable.mend();
  await ana.shows(await ana.send(cabled, { text: 'Last' }), { state: 'following' });
  expect(await ana.call('outbound.status', { id })).toMatchObject({ state: 'settled', remoteTaskId: null });
  expect((await ana.thread(id)).at(-1)).toBe('note: You canceled this task before it was sent.');
  await eventually(() => expect(cable.heldSockets()).toBe(0));
  expect(arrivals(bo)).toEqual(['First', 'Last']);
});

test('a reply that crossed with a cancel is kept', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent({ streaming: false })]);
  const id = await ana.send(agent.origin);
  await ana.shows(id, { state: 'following' });
  await ana.call('settings.set', { webhooksPaused: true });
  await ana.call('outbound.cancel', { id });
  (await agent.execution()).status('completed', 'Yes.');
  await ana.call('settings.set', { webhooksPaused: false });
  await ana.shows(id, { state: 'settled' });
  expect((await ana.thread(id)).slice(2)).toEqual([
    'note: The task was already completed on their side.',
    'them: Yes.',
  ]);
});

test('an address with no agent is stuck at once, and one that is down is waited for', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  // The host's own card names /rpc, so it must not be taken for this path's.
  await ana.shows(await ana.send(`${agent.origin}/other`), {
    state: 'stuck',
    problem: expect.stringContaining('No A2A agent'),
  });
  expect(agent.executions).toEqual([]);
  await ana.shows(await ana.send(`${agent.origin}/rpc`), { state: 'following' });
  agent.intercept((_, response) => void response.status(404).send('<h1>Tunnel is offline</h1>'));
  await ana.shows(await ana.send(`${agent.origin}/rpc`), { state: 'queued', problem: someProblem });
});

test('retention deletes finished sent tasks, and leaves open ones', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  await ana.call('settings.set', { retentionDays: 7 });
  const finished = await ana.send(agent.origin);
  (await agent.execution()).status('completed', 'Yes.');
  await ana.reaches(finished, 'completed');
  const open = await ana.send(agent.origin);
  await ana.shows(open, { state: 'following' });
  ana.clock.advance(8 * DAY);
  await eventually(async () =>
    expect((await ana.call('tasks.list', { folder: 'sent' })).items).toMatchObject([{ id: open }]),
  );
});

test('deleting a task closes its stream', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  const id = await ana.send(agent.origin);
  await eventually(() => expect(agent.calls('SubscribeToTask')).toHaveLength(1));
  await ana.call('tasks.delete', { ids: [id] });
  await eventually(() => expect(agent.calls('SubscribeToTask')[0]?.socket.destroyed).toBe(true));
  expect(ana.logged.filter(({ level }) => level === 'error')).toEqual([]);
});

test('an agent with many open tasks is polled less often for each', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent({ streaming: false })]);
  ana.clock.freeze();
  const ids = await Promise.all(Array.from({ length: 40 }, () => ana.send(agent.origin)));
  await eventually(async () => {
    const { nextAttemptAt } = await ana.call('outbound.status', { id: ids[0] });
    expect(nextAttemptAt! - ana.clock.now()).toBeGreaterThanOrEqual(9000);
  });
});
