import { expect } from 'vitest';
import { readJson } from '../../../src/shared/json.ts';
import { startReceiver } from '../../support/receiver.ts';
import { eventually, textMessage } from '../../support/service.ts';
import { EXACT } from './exact-content.ts';
import { http } from './http.ts';
import type { Check, Scene } from './path.ts';
import { failureOf, SDK_CLIENTS } from './sdk.ts';

const SECRETS = {
  token: 'hook-token',
  authentication: { scheme: 'Bearer', credentials: 'hook-credentials' },
};

async function allowedReceiver({ owner }: Scene) {
  const receiver = await startReceiver();
  await owner('webhooks.allow', { host: receiver.host });
  return receiver;
}

export function webhookChecks(check: Check) {
  for (const [name, connect] of Object.entries(SDK_CLIENTS)) {
    check(
      `${name} gets both headers and a body in its protocol version, inline or later`,
      [],
      async (scene) => {
        const receiver = await allowedReceiver(scene);
        const client = await connect(scene.address, (await scene.contact()).key);
        const hookAt = (path: string) => ({ id: path, url: `${receiver.url}/${path}`, ...SECRETS });
        const { id } = await client.send(textMessage('Call me'), {
          taskPushNotificationConfig: hookAt('inline'),
        });
        expect(await client.addWebhook(id, hookAt('later'))).toEqual({
          taskId: id,
          id: 'later',
          url: hookAt('later').url,
          authentication: { scheme: 'Bearer' },
        });
        await client.addWebhook(id, hookAt('dropped'));
        await client.deleteWebhook(id, 'dropped');
        await scene.answer(id, 'reply', 'Done.');

        await receiver.received(2);
        expect((await scene.owner('webhooks.log', { task: id })).items).toHaveLength(2);
        expect(receiver.requests.map(({ path }) => path).toSorted()).toEqual(['/hook/inline', '/hook/later']);
        const artifacts = [{ parts: [{ text: 'Done.' }] }];
        for (const request of receiver.requests)
          expect(request).toMatchObject({
            headers: {
              'content-type': name === '0.3' ? 'application/json' : 'application/a2a+json',
              'a2a-version': name === '0.3' ? '0.3' : '1.0',
              'x-a2a-notification-token': 'hook-token',
              authorization: 'Bearer hook-credentials',
            },
            json:
              name === '0.3'
                ? { kind: 'task', id, status: { state: 'completed' }, artifacts }
                : { task: { id, status: { state: 'TASK_STATE_COMPLETED' }, artifacts } },
          });
      },
    );

    check(`${name} reads its webhooks back, without their secrets`, ['list'], async (scene) => {
      const { url } = await allowedReceiver(scene);
      const client = await connect(scene.address, (await scene.contact()).key);
      const { id } = await client.send(textMessage('Call me'));
      const first = await client.addWebhook(id, { url, ...SECRETS });
      const second = await client.addWebhook(id, { id: 'a/b c', url });
      expect(await client.getWebhook(id, second.id)).toEqual(second);
      expect(await client.listWebhooks(id)).toEqual([first, second]);
      expect(JSON.stringify(await client.getWebhook(id, first.id))).not.toMatch(/hook-/);

      await client.deleteWebhook(id, first.id);
      await client.deleteWebhook(id, first.id);
      expect(await client.listWebhooks(id)).toEqual([second]);
      expect(await failureOf(client.getWebhook(id, first.id))).toBe('TaskNotFoundError');
    });
  }

  check('a 0.3 webhook with no id is named after its task, and a second replaces it', [], async (scene) => {
    const receiver = await allowedReceiver(scene);
    const bo = await scene.contact();
    const configuration = { pushNotificationConfig: { url: receiver.url, token: 'first' } };
    const { id } = await bo.result('message/send', { message: textMessage('Call me'), configuration });
    const second = { taskId: id, pushNotificationConfig: { url: `${receiver.url}?second`, token: 'second' } };
    expect((await bo.result('tasks/pushNotificationConfig/set', second)).pushNotificationConfig.id).toBe(id);
    await scene.answer(id, 'reply', 'Done.', { data: readJson(EXACT) });
    expect((await receiver.received()).body).toContain(`"data":${EXACT}`);
    expect((await scene.owner('webhooks.log', {})).items).toMatchObject([
      { webhookId: id, url: second.pushNotificationConfig.url },
    ]);
  });

  check('a plainly bad webhook is refused, and its message with it', [], async (scene) => {
    const bo = await scene.contact();
    const { url: notAllowed } = await startReceiver();
    const field = (name: string) => `configuration.taskPushNotificationConfig.${name}`;
    for (const [webhook, name] of [
      [{ url: notAllowed }, 'url'],
      [{ url: 'hooks.example/a2a' }, 'url'],
      [{ url: 'http://hooks.example/a2a' }, 'url'],
      [{ url: 'https://hooks.example/a2a', token: 'a\r\nx-injected: 1' }, 'token'],
    ] as const) {
      const configuration = { taskPushNotificationConfig: webhook };
      expect(
        (await bo.rpc('SendMessage', { message: textMessage('Hello'), configuration })).error,
      ).toMatchObject({
        code: -32_602,
        data: [{}, { fieldViolations: [{ field: field(name) }] }],
      });
    }
    expect(await scene.stored()).toEqual([]);
  });

  check('a caller reads its own delivery log, and asks for a redelivery', ['list'], async (scene) => {
    const receiver = await allowedReceiver(scene);
    const bo = await scene.contact();
    const { address, key } = bo;
    const { id } = await bo.send('Call me');
    await scene.answer(id, 'reply', 'Done.');
    await bo.result('CreateTaskPushNotificationConfig', { taskId: id, id: 'mine', url: receiver.url });
    const log = `${address}v1/tasks/${id}/webhooks/mine/deliveries`;
    const delivery = await eventually(async () => {
      const { deliveries } = (await http(log, { key })).json;
      expect(deliveries).toMatchObject([{ task_id: id, state: 'delivered', attempts: [{ status: 200 }] }]);
      return deliveries[0];
    });

    const again = `${log}/${delivery.id}/redeliver`;
    const other = (await scene.contact('cy')).key;
    expect((await http(log, { key: other })).status).toBe(404);
    expect((await http(again, { key: other, method: 'POST' })).status).toBe(404);
    expect((await http(again, { key, method: 'POST' })).status).toBe(200);
    expect((await receiver.received(2)).json.task.id).toBe(id);
  });
}
