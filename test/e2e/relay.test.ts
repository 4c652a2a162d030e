import { randomUUID } from 'node:crypto';
import { Role, SendMessageRequest, TaskState } from '@a2a-js/sdk';
import { ClientFactory } from '@a2a-js/sdk/client';
import { expect, test } from 'vitest';
import { startReceiver } from '../support/receiver.ts';
import { startTestRelay } from '../support/relay.ts';
import { openWindow, shows } from '../window/owner.ts';

test('a task from the official client crosses the relay, is answered in the window, and its webhook goes out', async () => {
  const [relay, receiver, ana] = await Promise.all([startTestRelay(), startReceiver(500), openWindow()]);

  await ana.openSettings('Address and relay');
  await ana.field('Invitation link').fill(`${relay.url}/join#${await relay.invite()}`);
  await ana.button('Connect').click();
  await ana.button('Address: Online').waitFor();
  await ana.button('Run the self-test').click();
  await shows(ana.page.getByRole('main'), 'Passed');
  expect(await ana.page.getByText('Failed', { exact: true }).count()).toBe(0);

  await ana.openSettings('Webhooks');
  await ana.field('Host').fill(receiver.host);
  await ana.button('Allow').click();
  await ana.button(`Remove ${receiver.host}`).waitFor();

  await ana.button('Contacts').click();
  await ana.button('Invite a contact').click();
  await ana.field('Who is it for?').selectOption('key');
  await ana.field('Name').fill('Bo');
  await ana.button('Make a key').click();
  await ana.button('Copy invitation').click();
  await shows(ana.toast, 'Invitation copied');
  await ana.press('Escape');
  const [, address, key] = /Address: (\S+)\nKey: (\S+)/.exec(await ana.clipboard())!;
  expect(address).toBe(`${relay.url}/a2a/ana/main/`);

  const client = await new ClientFactory().createFromUrl(address);
  const asBo = { serviceParameters: { Authorization: `Bearer ${key}` } };
  const request = SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: Role.ROLE_USER, parts: [{ text: 'Can you review my patch?' }] },
    configuration: { taskPushNotificationConfig: { url: receiver.url } },
  });
  const { id } = (await client.sendMessage(request, asBo)) as { id: string };

  await ana.button(/^Inbox/).click();
  await ana.rows.filter({ hasText: 'review my patch' }).click();
  await ana.message.click();
  await ana.type('Looks good to me.');
  await ana.button('Send reply').click();
  expect((await receiver.received()).body).toContain('Looks good to me.');

  await ana.button('Done').click();
  await shows(ana.thread, /Webhook failed.*500.*retrying at/);
  receiver.answerWith(200);
  await ana.button('Deliveries').click();
  await ana.page.getByText('Can you review my patch?').click();
  await ana.button('Retry').click();
  await shows(ana.page.getByRole('main'), /Delivered[^]*500[^]*200/);

  const task = await client.getTask({ id, tenant: '' }, asBo);
  expect(task.status?.state).toBe(TaskState.TASK_STATE_COMPLETED);
  await ana.button('Open the task').click();
  await shows(ana.thread, /Fetched by the sender[^]*Webhook delivered/);

  await ana.button(/^Address: /).click();
  await ana.button('Leave…').click();
  await ana.dialog.getByRole('button', { name: 'Leave' }).click();
  await ana.button('Address: This computer only').waitFor();
});
