import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MINUTE } from '../../src/shared/clock.ts';
import { KB, MB } from '../../src/shared/limits.ts';
import { createGate, script } from '../agents/support.ts';
import { copyOf, relayStatus, startCabled, stateOf } from '../relay/scenes.ts';
import { peek } from '../search/support.ts';
import { inStep } from '../support/relay.ts';
import { callerAt, eventually, startTestService } from '../support/service.ts';
import { helpersFor } from './support.ts';

const awaiting = (home: string) => peek(join(home, 'inbox.db'), 'SELECT count(*) FROM awaitingRules');

async function startScene() {
  const scene = await startCabled();
  const { ana, cable } = scene;
  const helpers = helpersFor(ana);
  const bo = await ana.contact();
  await helpers.add('hours', { labels: ['FAQ'], ...(await helpers.replying()) });
  async function cut() {
    await inStep(ana);
    // The wait for the relay must not run out by itself.
    ana.clock.freeze();
    cable.cut();
    await expect.poll(async () => (await relayStatus(ana)).state).toBe('connecting');
  }
  /** The held tasks come in, and the connection drops while a large follow-up to `taskId` is on its way. */
  async function drainUpTo(taskId: string, count: number) {
    const parts = [{ text: 'Never mind the hours' }, { raw: randomBytes(2 * MB).toString('base64') }];
    await bo.send('', { taskId, parts });
    cable.mend();
    cable.stallAfter(500 * KB);
    ana.service.wake();
    await eventually(() => expect(awaiting(ana.home)).toBe(count));
    cable.cut();
  }
  return { ...scene, ...helpers, bo, cut, drainUpTo, direct: callerAt(ana.address, bo.key) };
}

test('rules run on held mail once it is all in, so a cancel or a correction wins', async () => {
  const { ana, bo, cut, reconnect, task, notes, add } = await startScene();
  expect(stateOf(await bo.send('Hours, live?'))).toBe('COMPLETED');
  const runs = createGate();
  runs.open();
  await ana.call('responders.set', { agent: 'main', program: script(`${runs.wait} console.log(text);`) });
  await add('secret', { responder: false, priority: 'low' });
  await cut();
  const arrivals = [];
  ana.service.listen((event) => event.type === 'arrived' && arrivals.push(event));
  const [plain, canceled, corrected, secret] = [
    await bo.send('Hours?'),
    await bo.send('Hours?'),
    await bo.send('Hours?'),
    await bo.send('A plan'),
  ];
  await bo.result('CancelTask', { id: canceled.id });
  await bo.send('Not your hours, your prices', { taskId: corrected.id });
  await bo.send('It is secret', { taskId: secret.id });
  await reconnect();

  await eventually(async () => expect(stateOf(await bo.get(plain.id))).toBe('COMPLETED'));
  expect(await task(canceled.id)).toMatchObject({ state: 'canceled', labels: ['FAQ'] });
  expect(await task(corrected.id)).toMatchObject({ state: 'submitted', labels: ['FAQ'] });
  expect(await notes(corrected.id)).toEqual([
    expect.stringContaining('because the sender had written again'),
  ]);
  expect(await runs.reached(1)).toMatchObject([{ text: 'Not your hours, your prices' }]);
  expect(await ana.call('drafts.get', { id: secret.id })).toMatchObject({ run: null, draft: null });
  await eventually(() => expect(arrivals).toMatchObject([{ count: 1, latest: { id: corrected.id } }]));
});

test('a task that comes directly gets its rules and its notification without a wait for the relay', async () => {
  const { ana, direct, cut, add, task } = await startScene();
  await add('invoice', { labels: ['Bills'] });
  await cut();
  const arrivals = [];
  ana.service.listen((event) => event.type === 'arrived' && arrivals.push(event));
  const { id } = await direct.send('Invoice');
  expect((await task(id)).labels).toEqual(['Bills']);
  ana.clock.advance(MINUTE / 60);
  await eventually(() => expect(arrivals).toMatchObject([{ latest: { id } }]));
});

test('waiting rules outlast a lost relay and a crash, run once, and yield to what the owner did meanwhile', async () => {
  const { ana, bo, cable, cut, drainUpTo, add } = await startScene();
  const cy = await ana.contact('cy', { screened: true });
  await add('offer', { answer: { kind: 'decline' } });
  await cut();
  const approved = await cy.send('An offer');
  const [waiting, answered, corrected] = [
    await bo.send('Hours?'),
    await bo.send('Hours?'),
    await bo.send('Hours?'),
  ];
  await drainUpTo(corrected.id, 4);
  await ana.call('tasks.answer', { id: answered.id, kind: 'ask', text: 'Which day?' });
  await ana.call('requests.approve', { ids: [approved.id] });
  // A copy of the running inbox's files is what a crash leaves.
  const home = copyOf(ana.home);
  await ana.stop();
  const after = await startTestService({ home, port: 0 });
  after.clock.advance(MINUTE);
  await expect.poll(async () => (await relayStatus(after)).outOfReach).toBe(true);
  await after.restart();
  expect(awaiting(home)).toBe(4);

  cable.mend();
  after.service.wake();
  await eventually(() => expect(awaiting(home)).toBe(0));
  await after.restart();
  await inStep(after);
  const { task, notes } = helpersFor(after);
  expect(await notes(waiting.id)).toEqual(['The rule “hours” labelled it “FAQ” and replied with “Hours”.']);
  expect(await task(answered.id)).toMatchObject({ state: 'input-required', labels: ['FAQ'] });
  expect(await task(corrected.id)).toMatchObject({ state: 'submitted', labels: ['FAQ'] });
  expect(await notes(approved.id)).toEqual([
    expect.stringContaining('did not decline it, because you had moved it'),
  ]);
});

test('rules do not run on tasks that are recovered from another copy', async () => {
  const { ana, bo, cut, drainUpTo, reconnect } = await startScene();
  await cut();
  const known = await bo.send('Hours?');
  await drainUpTo(known.id, 1);
  await ana.stop();
  const home = copyOf(ana.home);
  await ana.restart();
  await ana.call('rules.edit', { id: 'hours', isOn: false });
  await reconnect();
  await ana.call('tasks.answer', { id: known.id, kind: 'ask', text: 'Which day?' });
  const later = await bo.send('Hours again?');
  await inStep(ana);
  await ana.stop();

  const copy = await startTestService({ home, port: 0 });
  await eventually(async () => expect((await relayStatus(copy)).behind).not.toBeNull());
  expect((await copy.call('relay.resume', {})).recovered).toBe(2);
  await inStep(copy);
  expect(stateOf(await bo.send('Hours now?'))).toBe('COMPLETED');
  for (const { id } of [known, later]) expect((await helpersFor(copy).task(id)).labels).toEqual([]);
  expect(awaiting(home)).toBe(0);
});
