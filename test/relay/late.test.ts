// Held requests that meet an inbox which has moved on.
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/shared/limits.ts';
import { DAY } from '../../src/shared/clock.ts';
import { startReceiver } from '../support/receiver.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { startCabled, stateOf } from './scenes.ts';

test('a held task that is rejected on arrival tells its webhook', async () => {
  const { ana, cable, reconnect } = await startCabled();
  const receiver = await startReceiver();
  await ana.call('webhooks.allow', { host: receiver.host });
  const bo = await ana.contact();
  await inStep(ana);
  cable.cut();
  await ana.call('agents.set', { agent: 'main', policy: 'closed' });
  await bo.send('Anyone there?', {}, { taskPushNotificationConfig: { url: receiver.url } });
  await reconnect();
  expect(stateOf((await receiver.received()).json.task)).toBe('REJECTED');
});

test('the owner hears of a held webhook change that no longer applies', async () => {
  const { ana, cable, reconnect } = await startCabled();
  const receiver = await startReceiver();
  await ana.call('webhooks.allow', { host: receiver.host });
  const bo = await ana.contact();
  const deleted = await bo.send('Book it');
  await inStep(ana);
  cable.cut();
  await ana.call('tasks.delete', { ids: [deleted.id] });
  await bo.result('CreateTaskPushNotificationConfig', { taskId: deleted.id, url: receiver.url });
  await reconnect();

  expect(await ana.call('refusals.list', {})).toMatchObject([
    { contact: 'bo', reason: expect.stringMatching(/held a new webhook.*no (such )?task/) },
  ]);
});

test('a task does not expire while its answer waits at the relay', async () => {
  const { ana, wake } = await startRelayedService();
  const bo = await ana.contact();
  const [answered, silent] = [await bo.send('Lunch?'), await bo.send('Dinner?')];
  for (const { id } of [answered, silent]) await ana.call('tasks.answer', { id, kind: 'ask', text: 'When?' });
  await ana.stop();
  await bo.send('Friday', { taskId: answered.id });
  ana.clock.advance((LIMITS.unansweredDays + 1) * DAY);
  await wake();
  ana.clock.advance(DAY);
  await expect.poll(async () => (await ana.call('tasks.get', { id: silent.id })).state).toBe('failed');
  expect(await ana.call('tasks.get', { id: answered.id })).toMatchObject({ bucket: 'waiting' });
});
