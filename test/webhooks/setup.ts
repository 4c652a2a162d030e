import { expect } from 'vitest';
import { startReceiver } from '../support/receiver.ts';
import { eventually, startTestService } from '../support/service.ts';

/** An inbox, a contact, and a receiver that the owner has admitted. */
export async function setUp(answer?: Parameters<typeof startReceiver>[0], options = {}) {
  const ana = await startTestService(options);
  const bo = await ana.contact();
  const receiver = await startReceiver(answer);
  await ana.call('webhooks.allow', { host: receiver.host });

  const log = async (task?: string) => (await ana.call('webhooks.log', { task, limit: 1000 })).items;
  const hooked = (webhook = {}, caller: Pick<typeof bo, 'send'> = bo) =>
    caller.send(
      'Are you free on Thursday?',
      {},
      { taskPushNotificationConfig: { url: receiver.url, ...webhook } },
    );
  const answerTask = (id: string, kind: 'reply' | 'ask' | 'update' | 'decline' = 'reply', text = 'Yes.') =>
    ana.call('tasks.answer', { id, kind, text });

  return {
    ana,
    bo,
    receiver,
    log,
    hooked,
    answer: answerTask,
    /** A task with a webhook, already replied to. */
    async replied(webhook = {}) {
      const task = await hooked(webhook);
      await answerTask(task.id);
      return task;
    },
    /** The task's newest delivery, once it has this many attempts. */
    attempted: (task: string, count = 1) =>
      eventually(async () => {
        const [delivery] = await log(task);
        expect(delivery?.attempts).toHaveLength(count);
        return delivery!;
      }),
  };
}
