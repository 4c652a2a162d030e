import { expect, test } from 'vitest';
import { inboxWith } from './support.ts';

async function withDraft(content = {}) {
  const setting = await inboxWith(null);
  const agent = setting.inbox.asAgent('claude');
  const { id } = await setting.post('Lunch?');
  const { version } = await agent('drafts.save', { id, text: 'Yes', ...content });
  return { ...setting, agent, id, version };
}

test('an edited draft goes out with its files, and records who wrote and who approved it', async () => {
  const { call, id, version, reaches, assistance } = await withDraft({
    files: [{ name: 'map.png', base64: 'AAEC' }],
    data: [1],
  });
  expect((await call('tasks.list', { folder: 'drafts' })).items).toMatchObject([{ id, hasDraft: true }]);
  expect(await call('drafts.file', { id, version, index: 0 })).toMatchObject({
    name: 'map.png',
    base64: 'AAEC',
  });
  await call('drafts.send', { id, version, text: 'Yes, at noon' });
  expect((await reaches(id, 'COMPLETED')).artifacts[0].parts).toMatchObject([
    { text: 'Yes, at noon' },
    { raw: 'AAEC' },
    { data: [1] },
  ]);
  expect((await call('tasks.get', { id })).entries.at(-1)).toMatchObject({
    author: 'claude',
    approvedBy: 'owner',
  });
  expect((await assistance(id)).draft).toBeNull();
});

test('approval binds to the version that was shown, even across a discard', async () => {
  const { call, agent, id, version } = await withDraft();
  await agent('drafts.save', { id, text: 'Something else' });
  await expect(call('drafts.send', { id, version })).rejects.toThrow(/has changed/);
  await call('drafts.discard', { id });
  await expect(call('drafts.send', { id, version })).rejects.toThrow(/has no draft/);
  await agent('drafts.save', { id, text: 'Yes' });
  await expect(call('drafts.send', { id, version })).rejects.toThrow(/has changed/);
});

test('a draft goes stale when the sender writes again, and is then sent only on purpose', async () => {
  const { call, post, id, version, assistance, reaches } = await withDraft();
  await post('Make that dinner', { taskId: id });
  expect((await assistance(id)).draft.stale).toBe(true);
  await expect(call('drafts.send', { id, version })).rejects.toThrow(/written again/);
  await call('drafts.send', { id, version, sendStale: true });
  await reaches(id, 'COMPLETED');
});

test('undoing a send keeps the draft with its edit, and a second send does not double it', async () => {
  const { inbox, call, id, version, assistance, reaches } = await withDraft();
  inbox.clock.freeze();
  const { undo } = await call('drafts.send', { id, version, text: 'When?', kind: 'ask', undoable: true });
  await expect(call('drafts.send', { id, version })).rejects.toThrow(/already on its way/);
  await call('undo.apply', { token: undo });
  const { draft } = await assistance(id);
  expect(draft).toMatchObject({ kind: 'ask', text: 'When?' });
  await call('drafts.send', { id, version: draft.version, undoable: true });
  inbox.clock.advance(5000);
  await reaches(id, 'INPUT_REQUIRED');
  expect((await call('tasks.counts', {})).drafts).toBe(0);
});

test("a draft outlasts a restart and the owner's progress update, but not their answer", async () => {
  const { inbox, call, agent, id, assistance } = await withDraft();
  await inbox.restart();
  await call('tasks.answer', { id, kind: 'update', text: 'On it' });
  expect((await assistance(id)).draft).toMatchObject({ text: 'Yes', stale: false });
  await expect(agent('drafts.save', { id, text: ' ' })).rejects.toThrow(/nothing to send/);
  await call('tasks.answer', { id, kind: 'reply', text: 'No' });
  expect((await assistance(id)).draft).toBeNull();
  await expect(agent('drafts.save', { id, text: 'Late' })).rejects.toThrow(/already completed/);
});

test('a lease keeps other agents off until it ends, across a restart, and never restricts the owner', async () => {
  const { inbox, call, post, assistance } = await inboxWith(null);
  await call('agents.set', { agent: 'main', grant: 'send' });
  const [one, two] = [inbox.asAgent('one'), inbox.asAgent('two')];
  const { id } = await post('Lunch?');
  const race = await Promise.allSettled([one('tasks.claim', { id }), two('tasks.claim', { id })]);
  expect(race.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
  await inbox.restart();
  expect((await assistance(id)).claim.by).toBe('one');
  await expect(two('drafts.save', { id, text: 'Mine' })).rejects.toThrow(/\(one\) has claimed/);
  await expect(two('tasks.answer', { id, kind: 'reply', text: 'Mine' })).rejects.toThrow(/has claimed/);

  const waited = two('tasks.wait', { seconds: 3600, claim: true });
  inbox.clock.advance(300_000);
  expect(await waited).toMatchObject({ id });
  await expect(one('drafts.save', { id, text: 'Late' })).rejects.toThrow(/\(two\) has claimed/);
  await call('tasks.answer', { id, kind: 'reply', text: 'Yes' });
  expect((await assistance(id)).claim).toBeNull();
});

test('waiting agents each get a task of their own, oldest first', async () => {
  const { inbox, post } = await inboxWith(null);
  const wait = (name: string) => inbox.asAgent(name)('tasks.wait', { seconds: 3600, claim: true });
  const [first, second] = [await post('One'), await post('Two')];
  const waits = ['a', 'b', 'c', 'd'].map(wait);
  const later = [await post('Three'), await post('Four')];
  const ids = (await Promise.all(waits)).map(({ id }) => id);
  expect(ids.slice(0, 2)).toEqual([first.id, second.id]);
  expect(new Set(ids.slice(2))).toEqual(new Set(later.map(({ id }) => id)));

  const next = wait('e');
  await inbox.asAgent('a')('tasks.claim', { id: first.id, seconds: 0 });
  expect((await next).id).toBe(first.id);
});

test('a task with a draft, even a discarded one, is handed out again only when its sender writes', async () => {
  const { inbox, call, post, agent, id } = await withDraft();
  expect(await agent('tasks.wait', { seconds: 0 })).toBeNull();
  await call('drafts.discard', { id });
  const timedOut = agent('tasks.wait', { seconds: 50 });
  inbox.clock.advance(50_000);
  expect(await timedOut).toBeNull();
  const waited = agent('tasks.wait', { seconds: 3600 });
  await post('Well?', { taskId: id });
  expect(await waited).toMatchObject({ id });
});

test('an old task is handed out once it is back, however many newer ones have drafts', async () => {
  const { inbox, call, post } = await inboxWith(null);
  const agent = inbox.asAgent();
  const { id } = await post('Old');
  await call('requests.quarantine', { ids: [id] });
  inbox.clock.advance(1000);
  await agent('drafts.save', { id: (await post('Newer')).id, text: 'Yes' });
  await post('Newest');
  expect((await agent('tasks.wait', { seconds: 0 })).subject).toBe('Newest');
  await call('requests.approve', { ids: [id] });
  expect((await agent('tasks.wait', { seconds: 0 })).subject).toBe('Old');
});

test('a wait ends when its caller goes or Intray stops, and leaves no lease', async () => {
  const { inbox, post, assistance } = await inboxWith(null);
  const gone = new AbortController();
  const actor = { kind: 'agent', name: 'one', session: '1' } as const;
  const waited = inbox.service.call(actor, 'tasks.wait', { seconds: 3600, claim: true }, gone.signal);
  gone.abort();
  expect(await waited).toBeNull();
  const { id } = await post('Lunch?');
  expect((await assistance(id)).claim).toBeNull();
  await inbox.asAgent()('tasks.claim', { id });
  const cutOff = expect(inbox.asAgent()('tasks.wait', { seconds: 3600 })).rejects.toThrow(/shutting down/);
  await inbox.stop();
  await cutOff;
});
