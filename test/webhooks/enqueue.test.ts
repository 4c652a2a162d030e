import { expect, test } from 'vitest';
import { LIMITS } from '../../src/shared/limits.ts';
import { DAY, MINUTE } from '../../src/shared/clock.ts';
import { callerAt, eventually } from '../support/service.ts';
import { setUp } from './setup.ts';

test('a newer state replaces an undelivered one', async () => {
  const { ana, bo, receiver, hooked, answer, attempted, log } = await setUp(503);
  const { id } = await hooked();
  await answer(id, 'ask', 'Which one?');
  const question = await attempted(id);
  await bo.send('The 14th.', { taskId: id });
  expect(await log(id)).toMatchObject([{ state: 'superseded', nextAttemptAt: null }]);
  await expect(ana.call('webhooks.retry', { id: question.id })).rejects.toThrow('its task has moved on');

  receiver.answerWith(200);
  await answer(id);
  expect((await receiver.received(2)).json.task.status.state).toBe('TASK_STATE_COMPLETED');
});

test('a reply waits for the question that is still on its way', async () => {
  const unanswered = [];
  const { ana, receiver, hooked, replied, answer } = await setUp((response) => unanswered.push(response));
  ana.clock.freeze();
  const { id } = await hooked();
  await answer(id, 'ask', 'Which one?');
  await receiver.received(1);
  await answer(id);
  const other = await replied({ url: `${receiver.url}/other` });
  expect((await receiver.received(2)).json.task.id).toBe(other.id);
  unanswered[0].end();
  expect((await receiver.received(3)).json.task).toMatchObject({
    id,
    status: { state: 'TASK_STATE_COMPLETED' },
  });
});

test('a webhook added to a finished task fires at once, and once however often it is added', async () => {
  const { bo, receiver, answer, log } = await setUp();
  const { id } = await bo.send('Hello');
  await answer(id);
  const config = {
    taskId: id,
    id: 'mine',
    url: receiver.url,
    token: 't',
    secret: 's',
    authentication: { scheme: 'Bearer', credentials: 'c' },
  };
  const view = { taskId: id, id: 'mine', url: receiver.url, authentication: { scheme: 'Bearer' } };
  expect(await bo.result('CreateTaskPushNotificationConfig', config)).toEqual(view);
  await bo.result('CreateTaskPushNotificationConfig', config);
  await receiver.received();
  expect(await log(id)).toHaveLength(1);
  expect((await bo.result('ListTaskPushNotificationConfigs', { taskId: id })).configs).toEqual([view]);
});

test('a task takes ten webhooks and fires each, but not one that was deleted', async () => {
  const { bo, receiver, answer, log } = await setUp();
  const { id: taskId } = await bo.send('Hello');
  const add = (id: number) =>
    bo.result('CreateTaskPushNotificationConfig', { taskId, id: `${id}`, url: `${receiver.url}/${id}` });
  for (let id = 0; id < LIMITS.webhooksPerTask; id++) await add(id);
  await expect(add(10)).rejects.toThrow('A task can have 10 webhooks');
  for (const _ of ['first', 'again'])
    await bo.result('DeleteTaskPushNotificationConfig', { taskId, id: '3' });
  await answer(taskId);
  expect(await log(taskId)).toHaveLength(9);
  await receiver.received(9);
  expect(receiver.requests.map(({ path }) => path)).not.toContain('/hook/3');
});

test("the owner's log outlives the webhook, and pages", async () => {
  const { ana, bo, replied, attempted } = await setUp();
  const tasks = [await replied({ id: 'w' }), await replied(), await replied()];
  await attempted(tasks[0].id);
  await bo.result('DeleteTaskPushNotificationConfig', { taskId: tasks[0].id, id: 'w' });
  const first = await ana.call('webhooks.log', { limit: 2 });
  const second = await ana.call('webhooks.log', { limit: 2, cursor: first.next! });
  expect([...first.items, ...second.items].map(({ taskId }) => taskId)).toEqual(
    tasks.map(({ id }) => id).toReversed(),
  );
  expect(second).toMatchObject({ next: null, items: [{ state: 'delivered' }] });
});

test("an anonymous task's webhook fires only once the task is approved", async () => {
  const { ana, receiver, hooked, answer, log } = await setUp();
  const stranger = await ana.stranger();
  const [declined, canceled, expired, approved] = await Promise.all(
    [1, 2, 3, 4].map(() => hooked({}, stranger)),
  );
  await answer(declined.id, 'decline');
  await stranger.result('CancelTask', { id: canceled.id });
  await stranger.result('CreateTaskPushNotificationConfig', {
    taskId: canceled.id,
    url: `${receiver.url}/late`,
  });
  await ana.call('requests.approve', { ids: [approved.id] });
  ana.clock.advance(15 * DAY);
  await eventually(async () =>
    expect((await stranger.get(expired.id)).status.state).toBe('TASK_STATE_FAILED'),
  );
  expect(await log()).toEqual([]);
  expect(receiver.connections()).toBe(0);

  await answer(approved.id);
  expect((await receiver.received()).json.task.id).toBe(approved.id);
});

test('a screened contact hears of a decline from Requests', async () => {
  const { ana, receiver, hooked, answer } = await setUp();
  await answer((await hooked({}, await ana.contact('cy', { screened: true }))).id, 'decline');
  expect((await receiver.received()).json.task.status.state).toBe('TASK_STATE_REJECTED');
});

test('deleting a task frees its content, and still tells the caller how it ended', async () => {
  const { ana, receiver, hooked, replied, attempted, log } = await setUp(503);
  const answered = await replied();
  await attempted(answered.id);
  const open = await hooked();
  receiver.answerWith(200);
  await ana.call('tasks.delete', { ids: [answered.id, open.id] });
  expect((await receiver.received(2)).json.task).toMatchObject({
    id: open.id,
    status: { state: 'TASK_STATE_REJECTED' },
  });
  ana.clock.advance(2 * MINUTE);
  const { body, json } = await receiver.received(3);
  expect(json.task).toMatchObject({ id: answered.id, status: { state: 'TASK_STATE_COMPLETED' } });
  expect(body).not.toMatch(/Thursday|Yes/);
  await eventually(async () => expect(await log()).toEqual([]));
});

test("only its caller can redirect a deleted task's last delivery", async () => {
  const { ana, bo, receiver, replied, attempted } = await setUp(503);
  const { id: taskId } = await replied({ id: 'w' });
  await attempted(taskId);
  await ana.call('tasks.delete', { ids: [taskId] });
  const moved = { taskId, id: 'w', url: `${receiver.url}/moved` };
  const cy = await ana.contact('cy');
  expect((await cy.rpc('CreateTaskPushNotificationConfig', moved)).error.code).toBe(-32001);
  await bo.result('CreateTaskPushNotificationConfig', moved);
  ana.clock.advance(2 * MINUTE);
  expect((await receiver.received(2)).path).toBe('/hook/moved');
});

test('a webhook added with a revoked key gets nothing until a valid key asks for a redelivery', async () => {
  const { ana, bo, receiver, hooked, answer, attempted } = await setUp();
  const { id } = await hooked({ id: 'w' });
  const fresh = await ana.call('keys.rotate', { id: bo.keyId, graceSeconds: 0 });
  await answer(id);
  const delivery = await attempted(id);
  expect(delivery).toMatchObject({
    state: 'dead',
    attempts: [{ error: expect.stringContaining('revoked') }],
  });
  expect(receiver.connections()).toBe(0);

  const url = `${bo.address}v1/tasks/${id}/webhooks/w/deliveries/${delivery.id}/redeliver`;
  await fetch(url, { method: 'POST', headers: { authorization: `Bearer ${fresh.key}` } });
  expect((await receiver.received()).json.task).toEqual(await callerAt(bo.address, fresh.key).get(id));
});

test('a caller reads its own delivery log and asks for a delivery again; another contact cannot', async () => {
  const { ana, bo, receiver, replied, attempted } = await setUp(500);
  const cy = await ana.contact('cy');
  const { id } = await replied({ id: 'w' });
  const delivery = await attempted(id);
  const ask = (key: string | undefined, path = '', method = 'GET') =>
    fetch(`${bo.address}v1/tasks/${id}/webhooks/w/deliveries${path}`, {
      method,
      headers: { authorization: `Bearer ${key}` },
    });

  expect(await (await ask(bo.key)).json()).toMatchObject({
    deliveries: [{ id: delivery.id, state: 'pending', attempts: [{ status: 500 }] }],
  });
  expect((await ask(cy.key)).status).toBe(404);
  expect((await ask(cy.key, `/${delivery.id}/redeliver`, 'POST')).status).toBe(404);
  expect((await ask(bo.key, '/nope/redeliver', 'POST')).status).toBe(404);

  receiver.answerWith(200);
  expect((await ask(bo.key, `/${delivery.id}/redeliver`, 'POST')).ok).toBe(true);
  expect(await attempted(id, 2)).toMatchObject({ state: 'delivered' });
});
