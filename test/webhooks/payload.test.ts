import { createHmac, randomBytes } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { MINUTE } from '../../src/shared/clock.ts';
import { setUp } from './setup.ts';

const credentials = { token: 'tok-1', authentication: { scheme: 'Bearer', credentials: 'cred-1' } };

test('a reply delivers the whole task, with both the token and the credentials', async () => {
  const { bo, receiver, replied, attempted } = await setUp();
  const { id } = await replied(credentials);
  const { headers, json } = await receiver.received();
  expect(json).toEqual({ task: await bo.get(id) });
  expect(headers).toMatchObject({
    'content-type': 'application/a2a+json',
    'a2a-version': '1.0',
    'x-a2a-notification-token': 'tok-1',
    authorization: 'Bearer cred-1',
  });
  expect(headers['webhook-signature']).toBeUndefined();
  expect(await attempted(id)).toMatchObject({
    id: headers['webhook-id'],
    state: 'delivered',
    taskState: 'completed',
    subject: 'Are you free on Thursday?',
    nextAttemptAt: null,
    attempts: [{ status: 200, error: null }],
  });
});

test('a webhook added in 0.3 gets the bare task in 0.3', async () => {
  const { bo, receiver, answer } = await setUp();
  const { id } = await bo.result('message/send', {
    message: { kind: 'message', messageId: 'm1', role: 'user', parts: [{ kind: 'text', text: 'Hello' }] },
    configuration: {
      pushNotificationConfig: {
        url: receiver.url,
        token: 'tok-1',
        authentication: { schemes: ['Bearer'], credentials: 'cred-1' },
      },
    },
  });
  await answer(id);
  const { headers, json } = await receiver.received();
  expect(json).toMatchObject({ kind: 'task', id, status: { state: 'completed' } });
  expect(headers).toMatchObject({
    'a2a-version': '0.3',
    'x-a2a-notification-token': 'tok-1',
    authorization: 'Bearer cred-1',
  });
});

test.each([
  ['whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw', undefined],
  ['MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw', undefined],
  ['MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw', 'raw'],
  ['correct horse, battery staple', 'raw'],
] as const)('the secret %s verifies in both schemes (format: %s)', async (secret, format) => {
  const { receiver, hooked, answer } = await setUp();
  await answer((await hooked({ secret })).id, 'reply', 'Ja, gerne. 木曜日 🙂');
  const { headers, body, json } = await receiver.received();
  expect(new Webhook(secret, { format }).verify(body, headers as Record<string, string>)).toEqual(json);
  const at = String(headers['webhook-timestamp']);
  const digest = createHmac('sha256', secret).update(`${at}.${body}`).digest('hex');
  expect(headers['x-beeos-signature']).toBe(`t=${at},v1=${digest}`);
});

test('each attempt is signed afresh, under the same id', async () => {
  const { ana, receiver, replied, attempted } = await setUp(500);
  await attempted((await replied({ secret: 'a secret' })).id);
  ana.clock.advance(2 * MINUTE);
  const [first, second] = [await receiver.received(1), await receiver.received(2)];
  expect(second.body).toBe(first.body);
  expect(second.headers['webhook-id']).toBe(first.headers['webhook-id']);
  expect(second.headers['webhook-signature']).not.toBe(first.headers['webhook-signature']);
  expect(
    Number(second.headers['webhook-timestamp']) - Number(first.headers['webhook-timestamp']),
  ).toBeGreaterThanOrEqual(120);
});

test('a question and an ending fire it, and an update does not', async () => {
  const { bo, receiver, hooked, answer, log } = await setUp();
  const { id } = await hooked();
  await answer(id, 'update', 'Looking.');
  expect(await log()).toEqual([]);
  await answer(id, 'ask', 'Which Thursday?');
  await receiver.received(1);
  await bo.result('CancelTask', { id });
  await receiver.received(2);
  expect(receiver.requests.map(({ json }) => json.task.status.state)).toEqual([
    'TASK_STATE_INPUT_REQUIRED',
    'TASK_STATE_CANCELED',
  ]);
});

test.each(['1.0', '0.3'])('files of any size arrive whole and signed in %s', async (version) => {
  const { ana, bo, receiver } = await setUp();
  const { id } = await bo.send('木曜日?', { parts: [{ text: '木曜日?' }, { raw: 'aGk' }, { raw: '' }] });
  const files = [3_000_001, 786_432, 2].map((size) => ({
    name: 'a.bin',
    base64: randomBytes(size).toString('base64'),
  }));
  await ana.call('tasks.answer', { id, kind: 'reply', files });
  const webhook = { url: receiver.url, secret: 'a secret' };
  if (version === '1.0') await bo.result('CreateTaskPushNotificationConfig', { taskId: id, ...webhook });
  else await bo.result('tasks/pushNotificationConfig/set', { taskId: id, pushNotificationConfig: webhook });

  const { body, headers } = await receiver.received();
  const task = version === '1.0' ? { task: await bo.get(id) } : await bo.result('tasks/get', { id });
  expect(body === JSON.stringify(task)).toBe(true);
  const at = String(headers['webhook-timestamp']);
  expect(headers['x-beeos-signature']).toContain(
    createHmac('sha256', 'a secret').update(`${at}.${body}`).digest('hex'),
  );
});
