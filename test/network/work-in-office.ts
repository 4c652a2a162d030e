import { expect } from 'vitest';
import { sparePort } from '../cluster/nats-servers.ts';
import type { startOffice } from '../support/office.ts';
import { startReceiver } from '../support/receiver.ts';
import { inStep, startTestRelay } from '../support/relay.ts';
import { callerAt, startTestService } from '../support/service.ts';

/** Has an inbox use its outbox, a webhook and its tunnel, each to a host that only the proxy can reach. */
export async function workInOffice(office: Awaited<ReturnType<typeof startOffice>>, call: any) {
  const bo = await startTestService({ handle: 'bo' });
  const remote = await office.publish('bo', new URL(bo.address).port);
  await bo.call('settings.set', { publicUrl: remote });
  const invited = await bo.call('keys.create', { name: 'ana' });
  await call('outbound.send', { address: invited.address, key: invited.key, text: 'From the office' });
  await expect.poll(async () => (await bo.call('tasks.counts', {})).waiting).toBe(1);

  const receiver = await startReceiver();
  const hook = await office.publish('hook', receiver.port);
  await call('webhooks.allow', { host: new URL(hook).host });
  const { address, key } = await call('keys.create', { name: 'cy' });
  const cy = callerAt(address, key);
  const { id } = await cy.send('Tell me');
  expect((await cy.rpc('CreateTaskPushNotificationConfig', { taskId: id, url: hook })).error).toBeUndefined();
  await cy.rpc('CancelTask', { id });
  expect((await receiver.received()).body).toContain(id);

  const port = await sparePort();
  const url = await office.publish('relay', port);
  const relay = await startTestRelay({ port, publicUrl: url });
  await call('relay.connect', { url, invite: await relay.invite() });
  await inStep({ call });
  expect((await call('doctor.run', {})).find(({ name }) => name === 'Public address')).toMatchObject({
    ok: true,
  });
  expect(new Set(office.asked)).toEqual(new Set([remote, hook, url].map((each) => new URL(each).host)));
}
