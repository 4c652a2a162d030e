import { expect, test } from 'vitest';
import { TURN_LIMITS } from '../../src/contract/conversations.ts';
import { eventually } from '../support/service.ts';
import { connect } from './mcp-client.ts';
import { inboxWith, INJECTION, script } from './support.ts';

/** Ana has written to Bo once, so her agents may use his address. */
async function twoIntrays() {
  const [ana, bo] = [await inboxWith(null), await inboxWith(null)];
  const { address, key } = await bo.inbox.contact('ana');
  const hello = await ana.call('outbound.send', { address, key, text: 'Hello' });
  const waiting = () => bo.call('tasks.wait', { seconds: 20 });
  await bo.call('tasks.answer', { id: (await waiting()).id, kind: 'reply', text: 'Hello' });
  await ana.call('outbound.wait', { id: hello.id, until: 'answered', ms: 20_000 });
  const agent = ana.inbox.asAgent();
  const wait = (id: string, seconds = 20) => agent('conversations.wait', { id, seconds });
  async function begin(turns?: number) {
    const { id } = await agent('outbound.send', { address, text: 'Lunch?' });
    await ana.call('outbound.approve', { id, turns });
    return { id, theirs: (await waiting()).id };
  }
  return { ana, bo, address, agent, wait, begin };
}

test("two Intrays' MCP clients hold a three-turn conversation with one approval on each side", async () => {
  const { ana, bo, address } = await twoIntrays();
  const [anas, bos] = await Promise.all([connect(ana.call, 'anas-host'), connect(bo.call, 'bos-host')]);
  expect((await anas.run('list_contacts')).contacts).toMatchObject([{ address }, { name: 'bo' }]);
  const last = (task) => task.messages.at(-1).untrusted_text;

  const asked = anas.run('send_task', { address, text: 'Lunch?', wait_seconds: 40 });
  const { id } = await eventually(async () => {
    const [task] = (await ana.call('tasks.list', { folder: 'sent' })).items;
    expect(task.outbox).toBe('review');
    return task;
  });
  await ana.call('outbound.approve', { id, turns: 2 });

  const theirs = await bos.run('wait_for_task');
  expect(last(theirs)).toBe('Lunch?');
  await bos.run('save_draft', { id: theirs.id, kind: 'ask', text: 'Which day?' });
  const { version } = (await bo.assistance(theirs.id)).draft;
  await bo.call('drafts.send', { id: theirs.id, version, turns: 2 });

  expect(await asked).toMatchObject({ id, outcome: 'your-turn', turns_without_review: 2 });
  expect(last(await asked)).toBe('Which day?');
  expect((await anas.run('follow_up', { id, text: 'Friday' })).sent).toBe(true);
  expect(last(await bos.run('wait_for_reply', { id: theirs.id }))).toBe('Friday');
  await bos.run('ask', { id: theirs.id, text: 'Noon or one?' });

  expect(last(await anas.run('wait_for_reply', { id }))).toBe('Noon or one?');
  const booked = anas.run('follow_up', { id, text: 'Noon', wait_seconds: 40 });
  expect(last(await bos.run('wait_for_task'))).toBe('Noon');
  await bos.run('reply', { id: theirs.id, text: 'Booked' });
  expect(await booked).toMatchObject({ outcome: 'finished', status: 'completed' });
  expect(JSON.stringify((await booked).messages)).not.toContain('Lunch?');

  const { entries, allowance } = await ana.call('tasks.get', { id });
  expect(entries.map(({ body, approvedBy }) => (approvedBy ? `${body} (approved)` : body))).toEqual([
    'Lunch? (approved)',
    'Which day?',
    'Friday',
    'Noon or one?',
    'Noon',
    'Booked',
  ]);
  expect(allowance).toBe(0);
  const more = await anas.run('send_task', { address, thread: id, text: 'And dinner?' });
  expect(more.sent).toBe(false);
  expect(await anas.run('cancel_task', { id: more.id })).toMatchObject({ state: 'canceled' });
});

test('without an allowance each follow-up waits for review, and a reply is screened', async () => {
  const { ana, bo, agent, wait, begin } = await twoIntrays();
  const { id, theirs } = await begin();
  await bo.call('tasks.answer', { id: theirs, kind: 'ask', text: 'Which day?' });
  expect(await wait(id)).toBe('your-turn');
  await expect(agent('conversations.followUp', { id, text: 'Unread', seenEntry: 1 })).rejects.toThrow(/read/);
  expect(await agent('conversations.followUp', { id, text: 'Monday' })).toEqual({ isSent: false });
  expect(await wait(id, 0)).toBe('review');
  const discarded = wait(id);
  await ana.call('drafts.discard', { id });
  expect(await discarded).toBe('discarded');

  await agent('conversations.followUp', { id, text: 'Tuesday' });
  const old = (await ana.assistance(id)).draft;
  await agent('conversations.followUp', { id, text: 'Friday' });
  await expect(ana.call('drafts.send', { id, version: old.version })).rejects.toThrow(/has changed/);
  const { version } = (await ana.assistance(id)).draft;
  await ana.call('drafts.send', { id, version, turns: 5 });
  await expect(ana.call('drafts.send', { id, version })).rejects.toThrow(/no draft/);
  await bo.call('tasks.wait', { seconds: 20 });
  const said = (await bo.call('tasks.get', { id: theirs })).entries.map(({ body }) => body);
  expect(said).toEqual(['Lunch?', 'Which day?', 'Friday']);

  await bo.call('tasks.answer', { id: theirs, kind: 'ask', text: INJECTION });
  await eventually(async () => expect(await wait(id, 0)).toBe('flagged'));
  await expect(agent('tasks.get', { id })).rejects.toMatchObject({ code: 'task_not_found' });
  const released = wait(id);
  await ana.call('requests.approve', { ids: [id] });
  expect(await released).toBe('your-turn');
  await ana.call('agents.set', { agent: 'main', grant: 'send' });
  expect(await agent('conversations.followUp', { id, text: 'Here it is' })).toEqual({ isSent: false });
  await expect(ana.call('conversations.allow', { id, turns: 1 })).rejects.toThrow(/flagged/);
});

test('an allowance can be stopped, even under the send grant, and one that was undone never starts', async () => {
  const { inbox, call, post, assistance } = await inboxWith(null);
  const agent = inbox.asAgent();
  const [{ id }, other] = [await post('Lunch?'), await post('Dinner?')];
  const update = (task = id) => agent('tasks.answer', { id: task, kind: 'update', text: 'Soon' });
  await agent('drafts.save', { id, kind: 'ask', text: 'When?' });
  const { version } = (await assistance(id)).draft;
  inbox.clock.freeze();
  const { undo } = await call('drafts.send', { id, version, turns: 3, undoable: true });
  await call('undo.apply', { token: undo });
  await expect(update()).rejects.toThrow(/not send/);

  await call('drafts.send', { id, version, turns: 3 });
  await update();
  expect((await call('tasks.get', { id })).allowance).toBe(2);
  await expect(update(other.id)).rejects.toThrow(/not send/);
  await call('agents.set', { agent: 'main', grant: 'send' });
  await call('conversations.allow', { id, turns: 0 });
  await expect(update()).rejects.toThrow(/no more turns/);
});

test('an agent with the send grant and a responder that asks for ever come to a stop', async () => {
  const { ana, bo, agent, wait, begin } = await twoIntrays();
  const { id, theirs } = await begin();
  await ana.call('agents.set', { agent: 'main', grant: 'send' });
  await bo.call('responders.set', { agent: 'main', program: script(`say({ intray: 'ask', text: 'Why?' })`) });
  await bo.call('drafts.redo', { id: theirs });
  await bo.call('drafts.send', { id: theirs, version: (await bo.draftOf(theirs)).version, turns: 1 });
  for (const text of ['Because', 'Just because']) {
    expect(await wait(id)).toBe('your-turn');
    await agent('conversations.followUp', { id, text });
  }
  await bo.draftOf(theirs);
  expect((await bo.call('tasks.get', { id: theirs })).entries).toHaveLength(5);
  expect(await wait(id, 0)).toBe('waiting');
});

test('the send grant runs out in a thread and for an address, until the owner takes part', async () => {
  const { inbox, call, post } = await inboxWith(null);
  await call('agents.set', { agent: 'main', grant: 'send' });
  await call('settings.set', { webhooksPaused: true });
  const agent = inbox.asAgent();
  const { id } = await post('Ping');
  const ask = () => agent('tasks.answer', { id, kind: 'ask', text: 'Pong' });
  for (let turn = 0; turn < TURN_LIMITS.inThread; turn += 1) {
    await ask();
    await post('Ping', { taskId: id });
  }
  await expect(ask()).rejects.toThrow(/looping/);
  await call('tasks.answer', { id, kind: 'update', text: 'Go on' });
  await ask();

  const address = 'https://bo.example.org/a2a/bo/main/';
  const send = () => agent('outbound.send', { address, text: 'Ping' });
  const sent = await Promise.all(Array.from({ length: TURN_LIMITS.toAddress }, send));
  expect(new Set(sent.map(({ outbox }) => outbox))).toEqual(new Set(['queued']));
  expect(await agent('conversations.followUp', { id: sent[0].id, text: 'Ping' })).toEqual({ isSent: false });
  const held = await send();
  expect(held.outbox).toBe('review');
  await call('outbound.approve', { id: held.id });
  expect((await send()).outbox).toBe('queued');
});
