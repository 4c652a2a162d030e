import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { KB, MB } from '../../src/shared/limits.ts';
import { envelope, gist, http, openStream, subscribe } from '../a2a/conformance/http.ts';
import { startReceiver } from '../support/receiver.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { callerAt, eventually, textMessage } from '../support/service.ts';
import { arrivals, heldAt, stateOf, taskRecords } from './scenes.ts';

test('a retry gets the same task on either path, and is delivered once', async () => {
  const { ana, relay, wake } = await startRelayedService();
  const bo = await ana.contact();
  const live = await bo.send('sent live', { messageId: 'one' });
  await ana.stop();
  const held = await bo.send('sent away', { messageId: 'two' });
  expect(await bo.get(held.id)).toEqual(held);
  expect(await bo.send('sent away', { messageId: 'two' })).toEqual(held);
  expect(await bo.send('sent live', { messageId: 'one' })).toEqual(live);
  expect(await heldAt(relay)).toBe(1);

  await relay.restart();
  await wake();
  expect((await bo.send('sent away', { messageId: 'two' })).history).toEqual(held.history);
  expect(arrivals(ana)).toEqual(['sent live', 'sent away']);
  expect(await heldAt(relay)).toBe(0);
});

test('a follow-up shows at once, and never hides the answer to it', async () => {
  const { ana, wake } = await startRelayedService();
  const bo = await ana.contact();
  const { id } = await bo.send('Book a table');
  await ana.call('tasks.answer', { id, kind: 'ask', text: 'When?' });
  await ana.stop();
  const followUp = () => bo.send('Friday', { taskId: id, messageId: 'when' });
  expect(stateOf(await followUp())).toBe('SUBMITTED');
  expect((await bo.get(id)).history).toHaveLength(3);

  await wake();
  await ana.call('tasks.answer', { id, kind: 'ask', text: 'For how many?' });
  await ana.stop();
  expect(stateOf(await bo.get(id))).toBe('INPUT_REQUIRED');
  expect(await followUp()).toEqual(await bo.get(id));
  expect((await bo.get(id)).history).toHaveLength(4);
});

test.each([
  ['trusted', 'WORKING'],
  ['screened', 'SUBMITTED'],
])("a %s contact's follow-up to a working task leaves it %s, live and away", async (trust, state) => {
  const { ana, wake } = await startRelayedService();
  const bo = await ana.contact('bo', { screened: trust === 'screened' });
  const [live, held] = [await bo.send('live'), await bo.send('held')];
  for (const { id } of [live, held]) await ana.call('tasks.answer', { id, kind: 'update', text: 'On it' });
  expect(stateOf(await bo.send('and this', { taskId: live.id }))).toBe(state);
  await ana.stop();
  expect(stateOf(await bo.get(held.id))).toBe('WORKING');
  expect(stateOf(await bo.send('and this', { taskId: held.id }))).toBe(state);
  expect(stateOf(await bo.get(held.id))).toBe(state);
  await wake();
  expect(stateOf(await bo.get(held.id))).toBe(state);
});

test('what the replica shows to be wrong is refused at once, and nothing is held', async () => {
  const { ana, relay } = await startRelayedService();
  const bo = await ana.contact();
  const [open, done] = [await bo.send('open'), await bo.send('done')];
  await ana.call('tasks.answer', { id: done.id, kind: 'reply', text: 'Yes' });
  await ana.stop();
  await expect(bo.send('x', { taskId: done.id })).rejects.toMatchObject({ code: -32_004 });
  await expect(bo.send('x', { taskId: open.id, contextId: 'other' })).rejects.toMatchObject({
    code: -32_602,
  });
  await expect(bo.result('CancelTask', { id: done.id })).rejects.toMatchObject({ code: -32_002 });
  expect(await heldAt(relay)).toBe(0);
});

test('all that the relay cannot know is "try later", never "not found"', async () => {
  const { ana } = await startRelayedService();
  const [bo, cy] = [await ana.contact(), await ana.contact('cy')];
  const { id } = await cy.send("cy's own");
  await ana.stop();
  const calls = {
    GetTask: { id },
    CancelTask: { id },
    SubscribeToTask: { id },
    SendMessage: { message: textMessage('x', { taskId: id }) },
    CreateTaskPushNotificationConfig: { taskId: id, url: 'https://hooks.example.org/a' },
    ListTaskPushNotificationConfigs: { taskId: id },
    ListTasks: {},
  };
  for (const [method, params] of Object.entries(calls)) {
    const { status, headers, error } = await bo.rpc(method, params);
    expect([method, status, headers.get('retry-after')]).toEqual([method, 503, '60']);
    expect(error.message).toMatch(/is away.*Try again later/);
  }
});

test('a follow-up to a task that had ended unknown to the relay goes to Requests', async () => {
  const { ana, relay, wake } = await startRelayedService();
  const bo = await ana.contact();
  const { id } = await bo.send('first');
  await inStep(ana);
  await relay.stop();
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Done' });
  await ana.stop();
  await relay.restart();
  await eventually(() => bo.send('one more thing', { taskId: id, messageId: 'late' }));
  await wake();
  expect((await ana.call('tasks.list', { folder: 'requests' })).items).toMatchObject([
    { subject: 'one more thing' },
  ]);
  await ana.stop();
  expect(stateOf(await bo.get(id))).toBe('COMPLETED');
});

test('webhooks that are added and deleted while away take effect in order', async () => {
  const { ana, wake } = await startRelayedService();
  const receiver = await startReceiver();
  await ana.call('webhooks.allow', { host: receiver.host });
  const bo = await ana.contact();
  await ana.stop();
  const { id: taskId } = await bo.send('Tell me');
  const add = (path: string) =>
    bo.result('CreateTaskPushNotificationConfig', { taskId, url: receiver.url + path });
  const [kept, dropped] = [await add('/kept'), await add('/dropped')];
  await bo.result('DeleteTaskPushNotificationConfig', { taskId, id: dropped.id });
  await expect(
    bo.result('CreateTaskPushNotificationConfig', { taskId, url: 'ftp://x' }),
  ).rejects.toMatchObject({ code: -32_602 });

  await wake();
  expect((await bo.result('ListTaskPushNotificationConfigs', { taskId })).configs).toEqual([kept]);
  await ana.call('tasks.answer', { id: taskId, kind: 'reply', text: 'Told' });
  expect((await receiver.received()).path).toBe('/hook/kept');
});

test('a stream stays alive while away, through two absences, and carries on to the reply', async () => {
  const { ana, wake } = await startRelayedService();
  const bo = await ana.contact();
  await ana.stop();
  const json = envelope('SendStreamingMessage', { message: textMessage('Take your time') });
  const stream = await openStream(bo.address, { key: bo.key, json });
  const { id } = (await stream.next()).task;
  expect(await stream.frame()).toBe(': keep-alive');
  await wake();
  await ana.call('tasks.answer', { id, kind: 'update', text: 'On it' });
  expect(gist(await stream.next())).toBe('status WORKING');
  await ana.stop();
  await wake();
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Done' });
  expect((await stream.rest()).map(gist).slice(-2)).toEqual(['artifact Done', 'status COMPLETED']);
});

test('a stream of a task that was deleted meanwhile ends with its final state', async () => {
  const { ana, relay, wake } = await startRelayedService();
  const bo = await ana.contact();
  const { id } = await bo.send('Soon gone');
  await inStep(ana);
  await relay.stop();
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Done' });
  await ana.call('tasks.delete', { ids: [id] });
  ana.clock.advance(60_000);
  await eventually(() => expect(ana.call('tasks.get', { id })).rejects.toThrow('no task'));
  await ana.stop();
  await relay.restart();
  const stream = await eventually(() => subscribe(bo, id));
  await wake();
  expect((await stream.rest()).map(gist)).toEqual(['task SUBMITTED', 'status COMPLETED']);
});

test('an anonymous caller can follow its held task by id, and collects the reply', async () => {
  const { ana, relay, publicAddress, wake } = await startRelayedService();
  await ana.stranger();
  await ana.stop();
  const stranger = callerAt(publicAddress);
  const { id } = await stranger.send('Hello?');
  await stranger.send('Anyone?', { taskId: id });
  expect((await stranger.get(id)).history).toHaveLength(2);
  await wake();
  expect((await ana.call('tasks.list', { folder: 'requests' })).items).toMatchObject([{ id }]);
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Yes' });
  await ana.stop();
  expect((await stranger.get(id)).artifacts[0].parts).toEqual([{ text: 'Yes' }]);
  expect(taskRecords(relay)).toHaveLength(1);
});

test('a file of 20 MB is held and arrives whole, and a large reply is collected without its history', async () => {
  const { ana, wake } = await startRelayedService();
  const bo = await ana.contact();
  await ana.stop();
  const raw = randomBytes(20 * MB).toString('base64');
  const { id } = await bo.send('', { parts: [{ raw, filename: 'big.bin' }] }, { historyLength: 0 });
  expect(stateOf(await bo.get(id))).toBe('SUBMITTED');
  await wake();
  expect((await bo.get(id)).history[0].parts[0].raw === raw).toBe(true);

  const base64 = raw.slice(0, 400 * KB);
  await ana.call('tasks.answer', { id, kind: 'reply', text: '', files: [{ name: 'small.bin', base64 }] });
  await inStep(ana);
  await ana.stop();
  const { artifacts, history } = await bo.get(id);
  expect([artifacts[0].parts[0].raw === base64, history]).toEqual([true, undefined]);
});

test('a reply too large to publish leaves no stale replica behind', async () => {
  const { ana } = await startRelayedService();
  const bo = await ana.contact();
  const { id } = await bo.send('Send the film');
  await inStep(ana);
  await ana.call('tasks.answer', {
    id,
    kind: 'reply',
    text: '',
    files: [{ name: 'film', base64: 'A'.repeat(12 * MB) }],
  });
  await inStep(ana);
  await ana.stop();
  await expect(bo.get(id)).rejects.toMatchObject({ status: 503 });
});

test.each([
  ['count', { contactCopies: 3 }],
  ['size', { ownerCopyBytes: 3 * 12 * KB }],
])('replicas keep to their limit of %s, and the newest stay', async (_what, limits) => {
  const { ana, relay } = await startRelayedService({ limits });
  const bo = await ana.contact();
  const ids = [];
  for (let index = 0; index < 6; index++) {
    ids.push((await bo.send('x'.repeat(9 * KB))).id);
    await inStep(ana);
  }
  await eventually(() => expect(taskRecords(relay)).toHaveLength(3));
  await ana.stop();
  const answers = await Promise.all(ids.map((id) => http(`${bo.address}tasks/${id}`, { key: bo.key })));
  expect(answers.map(({ status }) => status)).toEqual([503, 503, 503, 200, 200, 200]);
});

test('tasks from before the relay are published too', async () => {
  const { ana, relay, publicAddress } = await startRelayedService();
  await ana.call('relay.leave', {});
  const bo = await ana.contact();
  const { id } = await bo.send('Sent directly');
  await relay.join(ana);
  await ana.stop();
  expect(await callerAt(publicAddress, bo.key).get(id)).toMatchObject({ id });
});
