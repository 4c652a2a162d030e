import { expect, test } from 'vitest';
import { ACCEPTED } from '../../src/a2a/model/introductions.ts';
import { procedures } from '../../src/contract/api.ts';
import { startService } from '../../src/service/service.ts';
import { introduce } from '../contacts/friends.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestService } from '../support/service.ts';
import { pair, startWeb } from './support.ts';

// Written out here, not read from the contract, so that a new right has to be decided twice. All else is denied.
const ALLOWED = `
  activity.days agents.list composer.get composer.list composer.save contacts.decline contacts.list contacts.request contacts.set
  conversations.allow decisions.decide devices.self devices.signOut drafts.discard drafts.file drafts.get
  drafts.redo drafts.send drafts.stop export.thread files.read keys.list labels.delete labels.list
  localRequests.progress outOfOffice.get outbound.approve outbound.cancel outbound.card outbound.followUp
  outbound.queued outbound.remote outbound.remotes outbound.retry outbound.send outbound.status
  outbound.wait pings.open refusals.list reminders.list reminders.set requests.approve requests.list
  requests.lookAlikes requests.quarantine savedReplies.list
  search.tasks searches.counts searches.delete searches.list searches.save settings.get status.get
  tasks.acknowledge tasks.answer tasks.callerView tasks.counts tasks.decline
  tasks.delete tasks.entry tasks.get tasks.label tasks.list tasks.mark tasks.prioritize tasks.replyToMany tasks.previewReplyToMany
  tasks.snooze tasks.thread undo.apply webhooks.log webhooks.retry
`.match(/\S+/g);

async function setUp(options = {}) {
  const inbox = await startTestService(options);
  await startWeb(inbox);
  return { inbox, call: inbox.call, phone: await pair(inbox) };
}

const forbidden = { code: 'forbidden' };

test('a device may call these procedures and no others, and none once it is revoked', async () => {
  const { call, phone } = await setUp();
  const names = Object.keys(procedures);
  /** An array is no procedure's input, so a call that gets in is refused before it does anything. */
  async function knockOnAll() {
    const codes = {};
    for (const name of names) codes[name] = (await phone.rpc(name, [])).json.code;
    return codes;
  }
  expect(names).toEqual(expect.arrayContaining(ALLOWED));
  expect(await knockOnAll()).toEqual(
    Object.fromEntries(names.map((name) => [name, ALLOWED.includes(name) ? 'invalid_params' : 'forbidden'])),
  );
  for (const name of ['desktop.restore', 'constructor'])
    expect((await phone.rpc(name)).json.code).toBe('method_not_found');
  await call('devices.revoke', { id: phone.id });
  expect(new Set(Object.values(await knockOnAll()))).toEqual(new Set(['unauthenticated']));
});

test('it approves a request and blocks a sender, but raises no trust and reads no secret', async () => {
  const { inbox, call, phone } = await setUp();
  const bo = await inbox.contact('bo', { screened: true });
  const { id } = await bo.send('Lunch?');
  const trust = async () => (await phone.call('contacts.list', {}))[0].trust;

  await phone.call('requests.approve', { ids: [id], trust: true } as never);
  expect([(await call('tasks.get', { id })).bucket, await trust()]).toEqual(['waiting', 'screened']);
  for (const change of [{ trust: 'trusted' }, { sendsPerMinute: 1 }, { trust: 'blocked', name: 'cy' }])
    await expect(phone.call('contacts.set', { id: 'bo', ...change } as never)).rejects.toMatchObject(
      forbidden,
    );
  await phone.call('contacts.set', { id: 'bo', trust: 'blocked' });
  await expect(phone.call('contacts.set', { id: 'bo', trust: 'screened' })).rejects.toMatchObject(forbidden);
  expect(await trust()).toBe('blocked');

  await call('settings.set', { pingUrl: 'https://ntfy.example.org/secret' });
  await call('composer.save', { id, kind: 'reply', text: 'A secret at the desk' });
  await phone.call('composer.save', { id, kind: 'reply', text: 'On the phone', screen: 'desktop' });
  const read = [
    await phone.call('settings.get', {}),
    await phone.call('composer.list', { screen: 'desktop' }),
  ];
  expect(JSON.stringify(read)).not.toContain('secret');
  expect((await call('composer.get', { id })).text).toBe('A secret at the desk');

  await call('contacts.set', { id: 'bo', trust: 'trusted' });
  const { undo } = await phone.call('tasks.answer', { id, kind: 'reply', text: 'Yes', undoable: true });
  await phone.call('undo.apply', { token: undo });
  expect((await phone.call('composer.get', { id })).text).toContain('Yes');
  expect((await call('composer.get', { id })).text).toBe('A secret at the desk');
});

test('it may decline or block a request to connect, and no way of answering one makes a contact or a key', async () => {
  const { inbox, call, phone } = await setUp();
  await call('agents.set', { agent: 'main', introductions: true });
  const ask = async (handle: string) =>
    (await introduce(inbox.address, { from: `https://relay.example.org/a2a/${handle}/main/` })).result.task
      .id;
  const callers = async () => (await call('contacts.list', {})).filter(({ kind }) => kind === 'caller');
  const ids = [await ask('bo'), await ask('cy')];

  await expect(phone.call('contacts.accept', { id: ids[0] })).rejects.toMatchObject(forbidden);
  await expect(phone.call('requests.approve', { ids: [ids[0]] })).rejects.toThrow(/request to connect/);
  expect((await phone.call('requests.approve', { ids })).count).toBe(0);
  await phone.rpc('tasks.answer', { id: ids[0], kind: 'reply', text: 'Yes', data: ACCEPTED });
  await phone.rpc('tasks.acknowledge', { ids: [ids[1]] });
  expect(await callers()).toEqual([]);

  await phone.call('contacts.decline', { id: await ask('di'), block: true });
  expect(await callers()).toMatchObject([{ name: 'di', trust: 'blocked', keys: [], connection: null }]);
});

test('it writes to a private address only after the owner has, at the computer', async () => {
  const lookup = async () => [{ address: '127.0.0.1', family: 4 }];
  const { call, phone } = await setUp({ lookup });
  const receiver = await startReceiver(404);
  for (const name of ['outbound.send', 'outbound.card'] as const)
    await expect(phone.call(name, { address: receiver.url, text: 'Hi' })).rejects.toMatchObject(forbidden);

  // This name looks public, and leads to this computer. A first message must not make it the owner's own.
  const address = `https://bo.example.org:${receiver.port}/`;
  for (const text of ['First', 'Second']) {
    const { id } = await phone.call('outbound.send', { address, text });
    const { problem } = await phone.call('outbound.wait', { id, until: 'tried', ms: 20_000 });
    expect(problem).toMatch(/public|private/);
  }
  await expect(phone.call('outbound.card', { address })).rejects.toThrow(/public|private/);
  expect(receiver.connections()).toBe(0);
  expect(await call('outbound.remotes', {})).toMatchObject([{ address }]);

  await call('outbound.send', { address: receiver.url, text: 'Hi' });
  await phone.call('outbound.send', { address: receiver.url, text: 'Hi again' });
  await receiver.received();
  await call('outbound.forget', { address: receiver.url });
  await expect(phone.call('outbound.card', { address: receiver.url })).rejects.toMatchObject(forbidden);
});

test("it accepts a hook's request only with a right that no program on this computer can give", async () => {
  const { inbox, call, phone } = await setUp();
  const tablet = await pair(inbox, 'tablet');
  const window = { kind: 'owner', mayAcceptHooks: true } as const;
  const toolUse = { subject: 'ls', tool: 'Bash', input: {} };
  const outcome = inbox.asAgent()('localRequests.permit', { toolUse });
  await expect.poll(async () => (await call('tasks.list', {})).items).toHaveLength(1);
  const [{ id }] = (await call('tasks.list', {})).items;
  const accept = (device: typeof phone) =>
    device.call('decisions.decide', { id, verdicts: [{ type: 'accept' }] });

  await expect(accept(phone)).rejects.toMatchObject(forbidden);
  await expect(phone.call('tasks.answer', { id, kind: 'reply', text: 'Yes' })).rejects.toMatchObject(
    forbidden,
  );
  await expect(phone.call('tasks.acknowledge', { ids: [id] })).rejects.toThrow();
  await phone.rpc('tasks.replyToMany', { ids: [id], text: 'Yes' });
  await expect(call('devices.set', { id: 'phone', mayAcceptHooks: true })).rejects.toMatchObject(forbidden);

  await inbox.service.call(window, 'devices.set', { id: 'phone', mayAcceptHooks: true });
  await expect(accept(tablet)).rejects.toMatchObject(forbidden);
  await expect(phone.call('devices.set', { id: 'tablet', mayAcceptHooks: true })).rejects.toMatchObject(
    forbidden,
  );
  await accept(phone);
  expect((await outcome).status).toBe('accepted');
  await call('devices.set', { id: 'phone', mayAcceptHooks: false });

  await inbox.stop();
  const start = (acceptHooksOn: string) =>
    startService({ home: inbox.home, cliCommand: { command: 'intray', args: [] }, acceptHooksOn });
  await expect(start('tablet')).rejects.toThrow(/No device has the id/);
  await (await start(tablet.id)).stop();
  await inbox.restart();
  expect((await call('devices.list', {})).map((device) => device.mayAcceptHooks)).toEqual([false, true]);
});
