// A request is applied once, a refusal has stored nothing, and part of a task never passes for the whole.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { KB, MB } from '../../src/shared/limits.ts';
import { envelope, gist, openStream, subscribe } from '../a2a/conformance/http.ts';
import { startReceiver } from '../support/receiver.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { callerAt, eventually, startTestService, textMessage } from '../support/service.ts';
import { arrivals, heldAt, startCabled, stateOf } from './scenes.ts';

const PARTIAL = { intray_partial_history: true };

test('after a live attempt with no answer, the relay holds the request or says that the outcome is unknown', async () => {
  const { ana, relay, cable, address } = await startCabled({ limits: { heldMessages: 0 } });
  await ana.stranger();
  const [stranger, bo] = [callerAt(address), await ana.contact()];
  const { id } = await stranger.send('Hello');
  await inStep(ana);
  cable.stall();
  const followUp = { message: textMessage('Once', { taskId: id }) };
  const overQuota = { message: textMessage('Over the quota') };
  const codeOf = ({ status, error }) => `${status} ${error.data[0].metadata.code}`;
  const [held, unknown, read] = await Promise.all([
    stranger.result('SendMessage', followUp),
    bo.rpc('SendMessage', overQuota),
    stranger.get(id),
  ]);
  expect([held.task.id, codeOf(unknown), read.id]).toEqual([id, '503 outcome_unknown', id]);
  expect(codeOf(await bo.rpc('SendMessage', { message: textMessage('Never tried') }))).toBe(
    '429 quota_exceeded',
  );

  cable.mend();
  await eventually(() => stranger.result('SendMessage', followUp));
  await bo.result('SendMessage', overQuota);
  expect(arrivals(ana).toSorted()).toEqual(['Hello', 'Once', 'Over the quota']);
  await expect.poll(() => heldAt(relay)).toBe(0);
});

test('an anonymous follow-up is a repeat on either path, and an anonymous first message never is', async () => {
  const { ana, cable, address, reconnect } = await startCabled();
  await ana.stranger();
  await inStep(ana);
  cable.cut();
  const stranger = callerAt(address);
  const first = () => stranger.send('Hello', { messageId: 'one' });
  const [{ id }] = [await first(), await first()];
  const followUp = (text: string) => stranger.send(text, { messageId: 'two', taskId: id });
  await followUp('More');
  expect((await followUp('More')).history).toHaveLength(2);
  await reconnect();
  await followUp('More');
  await followUp('Other');
  expect(arrivals(ana)).toEqual(['Hello', 'Hello', 'More', 'Other']);
});

test('held webhook changes do not run again after the relay goes back to a backup', async () => {
  const { ana, relay, wake } = await startRelayedService();
  const receiver = await startReceiver();
  await ana.call('webhooks.allow', { host: receiver.host });
  const bo = await ana.contact();
  const { id: taskId } = await bo.send('Book it');
  const create = (id: string) =>
    bo.result('CreateTaskPushNotificationConfig', { taskId, id, url: receiver.url });
  const remove = (id: string) => bo.result('DeleteTaskPushNotificationConfig', { taskId, id });
  await ana.stop();
  await create('deleted later');
  await remove('added later');
  await relay.stop();
  const [store, backup] = [join(relay.data, 'relay.db'), join(relay.data, 'backup')];
  copyFileSync(store, backup);
  await relay.restart();
  await wake();
  await remove('deleted later');
  await create('added later');
  await ana.stop();
  await relay.stop();
  copyFileSync(backup, store);
  await relay.restart();
  expect(await heldAt(relay)).toBe(2);
  await wake();
  expect((await bo.result('ListTaskPushNotificationConfigs', { taskId })).configs).toMatchObject([
    { id: 'added later' },
  ]);
});

test('the relay marks a history that lacks a message which was asked for', async () => {
  const { ana } = await startRelayedService();
  const bo = await ana.contact();
  await ana.stop();
  const { id, metadata } = await bo.send('First');
  await bo.send('', { taskId: id, parts: [{ raw: 'A'.repeat(300 * KB) }] });
  await bo.send('Last', { taskId: id });
  const marks = [undefined, 2, 1, 0].map(
    async (historyLength) => (await bo.result('GetTask', { id, historyLength })).metadata,
  );
  expect([metadata, ...(await Promise.all(marks))]).toEqual([
    undefined,
    PARTIAL,
    PARTIAL,
    undefined,
    undefined,
  ]);
  expect((await bo.result('tasks/get', { id })).metadata).toEqual(PARTIAL);
});

test('the outbox shows a reply from a partial copy, and fetches the rest when the other inbox is back', async () => {
  const { ana, wake } = await startRelayedService();
  const [bo, { address, key }] = [await startTestService({ handle: 'bo' }), await ana.contact()];
  const sent = await bo.call('outbound.send', { address, key, text: 'The report, please' });
  const { id } = await eventually(async () => {
    const [task] = (await ana.call('tasks.list', {})).items;
    expect((await bo.call('tasks.get', { id: sent.id })).outbox).toBe('following');
    return { id: task.id };
  });
  await bo.stop();
  for (let step = 0; step < 60; step++)
    await ana.call('tasks.answer', { id, kind: 'update', text: `Step ${step}` });
  const files = [{ name: 'report.bin', mediaType: 'application/octet-stream', base64: 'A'.repeat(2 * MB) }];
  await ana.call('tasks.answer', { id, kind: 'update', text: 'The report', files });
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Done' });
  await ana.stop();
  await bo.restart();

  const shows = (text: string) =>
    eventually(async () => {
      bo.service.wake();
      const task = await bo.call('tasks.get', { id: sent.id });
      expect(task.entries.at(-1).body).toContain(text);
      return task;
    });
  expect((await shows('Only part of this task')).state).toBe('completed');
  await wake();
  const { entries } = await shows('could be fetched only now');
  const bodies = entries.map(({ body }) => body);
  expect(bodies.filter((body) => /^(Step|Done)/.test(body))).toHaveLength(61);
  expect(JSON.stringify(entries)).toContain('report.bin');
});

test('streams in every binding carry on when the laptop is cut off or quits', async () => {
  const { ana, cable, address, reconnect } = await startCabled();
  await ana.stranger();
  const bo = await ana.contact();
  await inStep(ana);
  const message = () => textMessage('Stream it');
  const legacy = { messageId: 'old', role: 'user', parts: [{ kind: 'text', text: 'Stream it' }] };
  const [rpc, rest, anonymous, old] = await Promise.all([
    openStream(address, { key: bo.key, json: envelope('SendStreamingMessage', { message: message() }, 'é') }),
    openStream(`${address}message:stream`, { key: bo.key, json: { message: message() } }),
    openStream(address, { json: envelope('SendStreamingMessage', { message: message() }) }),
    openStream(address, { key: bo.key, json: envelope('message/stream', { message: legacy }) }),
  ]);
  const ids = await Promise.all([rpc, rest, anonymous].map(async (each) => (await each.next()).task.id));
  ids.push((await old.next()).id);
  await ana.call('requests.approve', { ids: [ids[2]] });
  const revoked = await ana.contact('cy');
  await inStep(ana);
  const refused = await subscribe(revoked, (await revoked.send('Watch me')).id);
  await refused.next();
  await ana.restart();
  await inStep(ana);
  cable.cut();
  for (const id of ids) await ana.call('tasks.answer', { id, kind: 'reply', text: 'Booked' });
  await ana.call('keys.revoke', { id: revoked.keyId });
  await reconnect();

  let frame = await rpc.frame();
  while (frame.startsWith(':')) frame = await rpc.frame();
  expect(JSON.parse(frame.slice('data: '.length))).toMatchObject({ id: 'é', result: { artifactUpdate: {} } });
  expect(stateOf((await rpc.next()).statusUpdate)).toBe('COMPLETED');
  for (const stream of [rest, anonymous])
    expect((await stream.rest()).map(gist)).toEqual(['artifact Booked', 'status COMPLETED']);
  expect(await old.rest()).toMatchObject([
    { kind: 'artifact-update' },
    { kind: 'status-update', final: true },
  ]);
  expect((await refused.rest()).map(gist)).toEqual(['error -32000']);
});
