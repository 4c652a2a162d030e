import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/shared/clock.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { startTestService } from '../support/service.ts';

async function withInbox() {
  const inbox = await startTestService();
  const bo = await inbox.contact();
  /** What a screen that shows these tasks now would send as `seen`. */
  const see = async (...ids: string[]) =>
    Object.fromEntries(
      await Promise.all(ids.map(async (id) => [id, (await inbox.call('tasks.get', { id })).version])),
    );
  return { ...inbox, bo, see };
}

test('every deciding procedure refuses a stale version, and a repeat', async () => {
  const { call, asAgent, clock, bo, see } = await withInbox();
  clock.freeze();
  const decisions = {
    'tasks.answer': { kind: 'update', text: 'Soon', undoable: true },
    'drafts.send': { sendStale: true, undoable: true },
    'tasks.decline': { undoable: true },
    'tasks.snooze': { until: clock.now() + HOUR },
    'requests.quarantine': {},
    'requests.approve': {},
    'tasks.delete': {},
  };
  for (const [name, input] of Object.entries(decisions)) {
    const { id } = await bo.send(name);
    const { version } = await asAgent()('drafts.save', { id, text: 'Draft' });
    if (name === 'requests.approve') await call('requests.quarantine', { ids: [id] });
    const decide = (seen) => call(name, { ...input, id, ids: [id], version, seen });

    const early = await see(id);
    await bo.send('Wait', { taskId: id });
    await expect(decide(early), name).rejects.toThrow('has a message that you have not read');
    const seen = await see(id);
    await call('tasks.mark', { ids: [id], unread: false });
    const outcomes = await Promise.allSettled([decide(seen), decide(seen)]);
    const counts = outcomes.map((outcome) => (outcome.status === 'fulfilled' ? outcome.value.count : 0));
    expect(counts, name).toEqual([1, 0]);
  }
});

test('a decision about several tasks leaves out those that changed or were not shown', async () => {
  const { call, bo, see } = await withInbox();
  const [one, two] = [await bo.send('One'), await bo.send('Two')];
  const seen = await see(one.id, two.id);
  await bo.send('Wait', { taskId: two.id });
  expect(await call('tasks.decline', { ids: [one.id, two.id], seen })).toMatchObject({ count: 1, stale: 1 });

  const shown = await see(two.id);
  const later = await bo.send('Three', { contextId: two.contextId });
  await call('tasks.answer', { id: two.id, kind: 'reply', text: 'Yes', closeThread: true, seen: shown });
  expect((await bo.get(later.id)).status.state).toBe('TASK_STATE_SUBMITTED');
});

test('a version outlasts the sending of an update, but not an undo', async () => {
  const { call, restart, clock, bo, see } = await withInbox();
  clock.freeze();
  const { id } = await bo.send('One');
  const first = { id, kind: 'update', text: 'Soon', undoable: true, seen: await see(id) } as const;
  await call('undo.apply', { token: (await call('tasks.answer', first)).undo });
  await expect(call('tasks.answer', first)).rejects.toMatchObject({ code: 'conflict' });

  await call('tasks.answer', { ...first, seen: await see(id) });
  const seen = await see(id);
  await restart();
  expect(await call('tasks.get', { id })).toMatchObject({ state: 'working', version: seen[id] });
});

test('a follow-up holds a reply that closes its thread, for every task', async () => {
  const { call, restart, clock, bo } = await withInbox();
  clock.freeze();
  const one = await bo.send('One');
  const two = await bo.send('Two', { contextId: one.contextId });
  await call('tasks.answer', { id: two.id, kind: 'reply', text: 'Yes', closeThread: true, undoable: true });
  await bo.send('Stop', { taskId: one.id });
  await restart();
  expect((await call('tasks.counts', {})).waiting).toBe(2);
  expect(await call('composer.get', { id: one.id })).toBeNull();
  expect(await call('composer.get', { id: two.id })).toMatchObject({ text: 'Yes' });
});

test('a task that wakes comes to the top', async () => {
  const { call, clock, bo } = await withInbox();
  const { id } = await bo.send('Old');
  await call('tasks.snooze', { ids: [id], until: clock.now() + HOUR });
  await bo.send('New');
  clock.advance(HOUR);
  await expect
    .poll(async () => (await call('tasks.list', { folder: 'waiting' })).items.map(({ subject }) => subject))
    .toEqual(['Old', 'New']);
});

test('the caller of a deleted task reads how it ended, and for a week an answer that was pending', async () => {
  const { ana, wake } = await startRelayedService();
  const [bo, cy] = [await ana.contact('bo'), await ana.contact('cy')];
  const [open, answered] = [await bo.send('A secret'), await bo.send('Another secret')];
  const files = [{ name: 'plan.txt', base64: btoa('Step one') }];
  await ana.call('tasks.answer', { id: answered.id, kind: 'reply', text: 'Yes', files, undoable: true });
  await ana.call('tasks.delete', { ids: [answered.id, open.id] });

  async function checkLiveAndAway(reply: unknown) {
    for (const leave of [() => inStep(ana), ana.stop]) {
      await leave();
      const tasks = [await bo.get(open.id), await bo.get(answered.id)];
      expect(tasks.map(({ status }) => status.state)).toEqual([
        'TASK_STATE_REJECTED',
        'TASK_STATE_COMPLETED',
      ]);
      expect(tasks[1].artifacts?.[0].parts).toEqual(reply);
      expect(JSON.stringify(tasks)).not.toContain('secret');
      await expect(cy.get(open.id)).rejects.toThrow();
    }
    await wake();
  }
  await checkLiveAndAway([
    { text: 'Yes' },
    { raw: btoa('Step one'), filename: 'plan.txt', mediaType: 'text/plain' },
  ]);
  ana.clock.advance(7 * DAY);
  await expect
    .poll(() => bo.get(answered.id).catch((error) => error))
    .toSatisfy((task) => task.id && !task.artifacts);
  await checkLiveAndAway(undefined);
});
