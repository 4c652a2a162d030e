import { expect, test } from 'vitest';
import { LIMITS } from '../../src/shared/limits.ts';
import { callerAt, startTestService } from '../support/service.ts';

test('the owner reads the true cause of each refusal, whatever the caller was told', async () => {
  const { call, clock, address, contact, stranger } = await startTestService();
  async function refused(attempt: Promise<unknown>, status: number, cause: string, reason: RegExp) {
    await expect(attempt).rejects.toMatchObject({ status });
    const [latest] = await call('refusals.list', {});
    expect(latest).toMatchObject({ cause, reason: expect.stringMatching(reason) });
    expect(latest.reason).not.toMatch(/intray [a-z]+|--[a-z]|Authorization/);
    clock.advance(10);
  }
  const knock = (key?: string) => callerAt(address, key).send('Hello');
  await refused(knock(), 401, 'no_key', /only from contacts/);
  await refused(knock('wrong'), 401, 'unknown_key', /not one of yours/);

  await stranger();
  await call('settings.set', { doorClosed: true });
  await refused(knock(), 401, 'door_closed', /closed the door/);

  await call('agents.set', { agent: 'main', policy: 'closed', visibility: 'private' });
  await refused(knock(), 404, 'agent_closed', /closed this agent/);
  await call('agents.set', { agent: 'main', policy: 'contacts' });
  await refused(knock(), 404, 'no_key', /no key/);
  const card = fetch(`${address}.well-known/agent-card.json`).then((response) => Promise.reject(response));
  await refused(card, 404, 'private_card', /key holders/);

  const bo = await contact();
  await refused(bo.send('x'.repeat(LIMITS.textCharacters + 1)), 200, 'long_text', /65,536 characters/);
  const hook = { taskPushNotificationConfig: { url: 'http://localhost/hook' } };
  await refused(bo.send('Hello', {}, hook), 200, 'private_webhook', /localhost/);
  await call('contacts.set', { id: 'bo', trust: 'blocked' });
  await refused(bo.send('Hello'), 403, 'blocked', /You had blocked/);
});

test('a contact’s keys share one rate', async () => {
  const { call, contact } = await startTestService();
  const first = await contact('bo', { sendsPerMinute: 2 });
  const second = await contact('bo', { sendsPerMinute: 2, addKey: true });
  await first.send('One');
  await second.send('Two');
  await expect(second.send('Three')).rejects.toMatchObject({ status: 429 });
  expect(await call('refusals.list', {})).toMatchObject([{ cause: 'send_rate', contactId: first.contactId }]);
});

test('a 0.3 caller is not told the cause that the owner reads', async () => {
  const { address } = await startTestService();
  const message = { kind: 'message', messageId: 'a', role: 'user', parts: [{ kind: 'text', text: 'Hi' }] };
  const { error } = await callerAt(address, 'wrong').rpc('message/send', { message });
  expect(JSON.stringify(error)).not.toContain('unknown_key');
  expect(error.message).toContain('key');
});
