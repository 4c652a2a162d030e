import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { procedures } from '../../src/contract/api.ts';
import { inboxWith } from './support.ts';

// Written out here, not read from the contract, so that a new or changed right has to be decided twice.
const OWNER_ONLY = `
  status.get status.sendTestTask settings.get settings.set doctor.run activity.days
  settings.endRestorePauses settings.previewDayLimits outbound.remote outbound.queued
  tasks.counts tasks.delete tasks.decline tasks.snooze tasks.mark undo.apply
  decisions.decide tasks.acknowledge
  tasks.replyToMany tasks.previewReplyToMany reminders.set reminders.list outOfOffice.get outOfOffice.set outOfOffice.end
  requests.list requests.lookAlikes requests.approve requests.quarantine
  composer.list composer.get composer.save savedReplies.list savedReplies.save savedReplies.delete
  agents.list agents.create agents.set agents.previewCard agents.previewDeletion agents.delete
  contacts.list contacts.set contacts.trustSender refusals.list
  contacts.preview contacts.add contacts.wait contacts.request contacts.accept contacts.decline
  contacts.join contacts.remove contacts.invite contacts.invitations contacts.withdraw
  keys.list keys.create keys.rotate keys.revoke keys.ownerToken
  webhooks.log webhooks.retry webhooks.allowed webhooks.allow webhooks.disallow
  devices.add devices.list devices.set devices.revoke devices.self devices.signOut pings.open pings.test
  relay.connect relay.leave relay.reconnect relay.resume
  drafts.get drafts.file drafts.send drafts.discard drafts.redo drafts.stop
  responders.list responders.set responders.remove responders.test responders.destination mcp.configs
  outbound.card outbound.remotes outbound.forget outbound.followUp outbound.approve outbound.cancel
  outbound.retry outbound.status outbound.wait
  localRequests.progress hook.configs
  notes.list notes.keep notes.forget conversations.allow
  rules.list rules.add rules.edit rules.move rules.remove rules.preview
  labels.list labels.rename labels.delete searches.list searches.counts searches.save searches.delete
  backup.write export.thread export.all
`.match(/\S+/g);

const GRANTS = ['none', 'draft', 'send'] as const;
const ONE_TASK = ['task_not_found', 'done', 'done'];
const ANY_GRANT = ['done', 'done', 'done'];
const MANY_TASKS = ['nothing', 'done', 'done'];

/** The input, and what comes of it for a local agent under each grant. */
const SHARED = {
  'tasks.list': [() => ({ folder: 'all' }), MANY_TASKS],
  'search.tasks': [() => ({ query: 'lunch' }), MANY_TASKS],
  'tasks.wait': [() => ({ seconds: 0 }), MANY_TASKS],
  'tasks.get': [({ id }) => ({ id }), ONE_TASK],
  'tasks.thread': [({ id }) => ({ id }), ONE_TASK],
  'tasks.entry': [({ id, entry }) => ({ id, entry }), ONE_TASK],
  'tasks.callerView': [({ id }) => ({ id }), ONE_TASK],
  'files.read': [({ id, file }) => ({ id, file }), ONE_TASK],
  'tasks.label': [({ id }) => ({ ids: [id], add: ['Lunch'] }), ONE_TASK],
  'tasks.prioritize': [({ id }) => ({ ids: [id], priority: 'high' }), ONE_TASK],
  'tasks.claim': [({ id }) => ({ id }), ONE_TASK],
  'drafts.save': [({ id }) => ({ id, text: 'Yes' }), ONE_TASK],
  'tasks.answer': [({ id }) => ({ id, kind: 'reply', text: 'Yes' }), ['task_not_found', 'forbidden', 'done']],
  'conversations.wait': [({ id }) => ({ id, seconds: 0 }), ONE_TASK],
  'conversations.contacts': [() => ({}), MANY_TASKS],
  'conversations.followUp': [({ sent }) => ({ id: sent, text: 'Hi' }), ['task_not_found', 'review', 'done']],
  'conversations.cancel': [({ sent }) => ({ id: sent }), ['task_not_found', 'forbidden', 'done']],
  'outbound.send': [
    () => ({ address: 'https://bo.example.org/a2a/bo/main/', text: 'Hi' }),
    ['forbidden', 'review', 'queued'],
  ],
  'localRequests.ask': [() => ({ question: { message: 'Go?' }, seconds: 0 }), ANY_GRANT],
  'localRequests.open': [() => ({ question: { message: 'Go?' } }), ANY_GRANT],
  'localRequests.permit': [
    () => ({ toolUse: { subject: 'ls', tool: 'Bash', input: {} }, seconds: 0 }),
    ANY_GRANT,
  ],
  'localRequests.notify': [() => ({ message: 'Done' }), ANY_GRANT],
  'localRequests.wait': [({ id }) => ({ id, seconds: 0 }), GRANTS.map(() => 'task_not_found')],
} as const;

const NAMES = Object.keys(procedures);

async function setUp() {
  const setting = await inboxWith(null);
  await setting.call('settings.set', { webhooksPaused: true });
  const link = JSON.parse(readFileSync(join(setting.inbox.home, 'service.json'), 'utf8'));
  const origin = `http://127.0.0.1:${link.port}`;
  async function callWith(token: string | undefined, name: string, input: unknown, base = origin) {
    const response = await fetch(`${base}/rpc/${name}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
      body: JSON.stringify(input),
    });
    const body = await response.json();
    return { status: response.status, body, code: response.ok ? undefined : body.code };
  }
  /** An array is no procedure's input, so a call that gets in is refused before it does anything. */
  async function knockOnAll(token: string | undefined, names = NAMES) {
    const codes = await Promise.all(
      names.map(async (name) => [name, (await callWith(token, name, [])).code]),
    );
    return Object.fromEntries(codes);
  }
  return { ...setting, link, origin, callWith, knockOnAll };
}

const each = (names: string[], code: string) => Object.fromEntries(names.map((name) => [name, code]));

test('every procedure has a rule here', () => {
  expect(new Set([...OWNER_ONLY, ...Object.keys(SHARED)])).toEqual(new Set(NAMES));
});

test('the owner may call every procedure', async () => {
  const { link, knockOnAll } = await setUp();
  expect(await knockOnAll(link.ownerToken)).toEqual(each(NAMES, 'invalid_params'));
});

test.each(GRANTS)('a local agent with the grant %s does what that covers, and no more', async (grant) => {
  const { call, post, link, callWith, knockOnAll } = await setUp();
  await call('agents.set', { agent: 'main', grant });
  expect(await knockOnAll(link.agentToken, OWNER_ONLY)).toEqual(each(OWNER_ONLY, 'forbidden'));

  for (const [name, [inputFor, results]] of Object.entries(SHARED)) {
    const { id } = await post('', { parts: [{ raw: 'AAEC', filename: 'a.bin' }, { text: 'Lunch?' }] });
    const [{ id: entry, parts }] = (await call('tasks.get', { id })).entries;
    const { file } = parts[0] as { file: number };
    const { id: sent } = await call('outbound.send', { address: 'https://cy.example.org/', text: 'Hi' });
    const { code, body } = await callWith(link.agentToken, name, inputFor({ id, file, entry, sent }));
    let result = code ?? (body === null || (body.items ?? body).length === 0 ? 'nothing' : 'done');
    if (body?.isSent === false) result = 'review';
    if (name === 'outbound.send' && !code) result = (await call('outbound.status', { id: body.id })).state;
    expect(result, name).toBe(results[GRANTS.indexOf(grant)]);
  }
});

test("a caller's key, the owner's A2A token and no token at all open nothing", async () => {
  const { bo, call, knockOnAll } = await setUp();
  const { token } = await call('keys.ownerToken', {});
  for (const given of [bo.key, token, undefined])
    expect(await knockOnAll(given)).toEqual(each(NAMES, 'unauthenticated'));
});

test('the A2A endpoint serves no procedure, even to the owner', async () => {
  const { inbox, link, callWith } = await setUp();
  for (const name of NAMES)
    expect((await callWith(link.ownerToken, name, [], new URL(inbox.address).origin)).status, name).toBe(404);
});

test('events are for the owner alone', async () => {
  const { link, origin } = await setUp();
  async function statusFor(token: string) {
    const response = await fetch(`${origin}/events`, { headers: { authorization: `Bearer ${token}` } });
    await response.body.cancel();
    return response.status;
  }
  expect([await statusFor(link.ownerToken), await statusFor(link.agentToken), await statusFor('x')]).toEqual([
    200, 400, 401,
  ]);
});

test('a grant covers one inbox', async () => {
  const { inbox, call, post } = await setUp();
  await call('agents.create', { slug: 'private' });
  await call('agents.set', { agent: 'private', grant: 'none' });
  await call('agents.set', { agent: 'main', grant: 'send' });
  const cy = await inbox.contact('cy', { agent: 'private' });
  const hidden = await cy.send('Lunch at home?');
  const { id } = await post('Lunch at work?');
  const agent = inbox.asAgent();

  expect((await agent('tasks.list', {})).items).toMatchObject([{ id }]);
  expect((await agent('search.tasks', { query: 'lunch' })).items).toMatchObject([{ id }]);
  expect((await agent('tasks.list', { agent: 'private' })).items).toEqual([]);
  expect((await agent('tasks.list', { contact: cy.contactId })).items).toEqual([]);
  expect(await agent('tasks.wait', { agent: 'private', seconds: 0 })).toBeNull();
  await expect(agent('tasks.answer', { id: hidden.id, kind: 'reply', text: 'Yes' })).rejects.toMatchObject({
    code: 'task_not_found',
  });
});

test("a local agent neither sees nor hurries the owner's answer in its undo window", async () => {
  const { inbox, bo, call, post } = await setUp();
  await call('agents.set', { agent: 'main', grant: 'send' });
  const { id } = await post('Lunch?');
  inbox.clock.freeze();
  await call('tasks.answer', { id, kind: 'reply', text: 'Second thoughts', undoable: true });
  const agent = inbox.asAgent();
  expect(
    JSON.stringify([await agent('tasks.get', { id }), await agent('tasks.thread', { id })]),
  ).not.toContain('Second');
  await expect(agent('tasks.answer', { id, kind: 'update', text: 'Soon' })).rejects.toThrow(
    /owner is answering/,
  );
  expect((await bo.get(id)).status.state).toBe('TASK_STATE_SUBMITTED');
});
