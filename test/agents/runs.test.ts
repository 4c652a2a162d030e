import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LIMITS } from '../../src/shared/limits.ts';
import { HOUR } from '../../src/shared/clock.ts';
import { restoreInbox } from '../../src/service/restore.ts';
import { startCli } from '../support/cli.ts';
import { eventually, scratchFolder, startTestService } from '../support/service.ts';
import { createGate, inboxWith, isAlive, script } from './support.ts';

const ECHO = `console.log('Re: ' + text)`;

async function gated(settings = {}) {
  const gate = createGate();
  const program = script(`${gate.wait} ${ECHO}`);
  const setting = await inboxWith(program, settings);
  const stateOf = async ({ id }) => (await setting.assistance(id)).run?.state;
  return { ...setting, gate, program, stateOf };
}

const ended = (pid: number) => eventually(() => expect(isAlive(pid)).toBe(false));

test('runs queue under the cap, and keep other agents off their tasks', async () => {
  const { inbox, gate, post, stateOf, draftOf } = await gated({ concurrentRuns: 2 });
  const tasks = [await post('1'), await post('2'), await post('3')];
  await gate.reached(2);
  expect(await Promise.all(tasks.map(stateOf))).toEqual(['running', 'running', 'queued']);
  await expect(inbox.asAgent()('tasks.claim', { id: tasks[0].id })).rejects.toThrow(/responder is working/);
  expect(await inbox.asAgent()('tasks.wait', { seconds: 0 })).toBeNull();
  gate.open();
  expect((await draftOf(tasks[2].id)).text).toBe('Re: 3');
});

test('the hourly cap holds across a restart, and what it held back runs later', async () => {
  const { inbox, call, post, draftOf, errorOf } = await inboxWith(script(ECHO), { runsPerHour: 1 });
  const first = await post('1');
  await draftOf(first.id);
  await inbox.restart();
  const { id } = await post('2');
  expect(await errorOf(id)).toMatch(/runs for this hour/);
  await call('drafts.redo', { id: first.id });
  expect((await draftOf(first.id)).version).toBeGreaterThan(1);
  inbox.clock.advance(HOUR);
  expect((await draftOf(id)).text).toBe('Re: 2');
});

test('a thread gets a limited number of runs, and more once the owner takes part', async () => {
  const { call, post, reaches, errorOf } = await inboxWith(script(ECHO), { send: true, turnsPerThread: 2 });
  const write = async (contextId = 'loop') => (await post('Ping', { contextId })).id;
  await reaches(await write(), 'COMPLETED');
  await reaches(await write(), 'COMPLETED');
  const id = await write();
  expect(await errorOf(id)).toMatch(/its 2 turns/);
  await reaches(await write('other'), 'COMPLETED');
  await call('tasks.answer', { id, kind: 'reply', text: 'Carry on' });
  await reaches(await write(), 'COMPLETED');
});

test('the pause switch stops what runs and holds what comes', async () => {
  const { call, gate, post, stateOf, assistance, reaches } = await gated({ send: true });
  const first = await post('1');
  const [{ pid }] = await gate.reached();
  await call('settings.set', { respondersPaused: true });
  await ended(pid);
  const second = await post('2');
  expect(await assistance(second.id)).toMatchObject({
    run: { state: 'queued', error: 'Responders are paused.' },
    canRedo: false,
  });
  gate.open();
  await call('settings.set', { respondersPaused: false });
  await reaches(second.id, 'COMPLETED');
  expect(await stateOf(first)).toBe('interrupted');
});

test('a run that a restart cuts off is not repeated unasked, and a queued one is not lost', async () => {
  const { inbox, call, gate, post, stateOf, draftOf, reaches } = await gated({
    send: true,
    concurrentRuns: 1,
  });
  const [first, second] = [await post('1'), await post('2')];
  const [{ pid }] = await gate.reached();
  await inbox.stop();
  expect(isAlive(pid)).toBe(false);
  gate.open();
  await inbox.restart();
  await reaches(second.id, 'COMPLETED');
  expect(await stateOf(first)).toBe('interrupted');
  expect(gate.arrivals().map(({ text }) => text)).toEqual(['1', '2']);
  await call('drafts.redo', { id: first.id });
  expect((await draftOf(first.id)).text).toBe('Re: 1');
});

test('a run ends when Intray is killed, leaves no folder, and is not repeated', async () => {
  const { inbox, gate, post, stateOf } = await gated({ send: true });
  await inbox.stop();
  const TMPDIR = scratchFolder();
  const server = await startCli(inbox.home, ['serve'], { TMPDIR });
  const task = await post('1');
  const [{ pid }] = await gate.reached();
  onTestFinished(gate.open);
  await server.kill();
  await ended(pid);
  await eventually(() => expect(readdirSync(TMPDIR).filter((name) => name.includes('-run-'))).toEqual([]));
  await inbox.restart();
  await eventually(async () => expect(await stateOf(task)).toBe('interrupted'));
  expect(gate.arrivals()).toHaveLength(1);
});

test('after a restore nothing runs until the owner resumes', async () => {
  const { inbox, call, gate, post } = await gated({ concurrentRuns: 1 });
  const [first, second] = [await post('1'), await post('2')];
  await gate.reached();
  const backup = { path: join(scratchFolder(), 'inbox.backup'), passphrase: 'a long enough passphrase' };
  await call('backup.write', backup);
  await inbox.stop();
  const home = scratchFolder();
  await restoreInbox({ ...backup, home, replace: false });
  const restored = await startTestService({ home, port: 0 });
  const runOf = async ({ id }) => (await restored.call('drafts.get', { id })).run;
  await eventually(async () => expect((await runOf(first)).state).toBe('interrupted'));
  expect(await runOf(second)).toEqual({ state: 'queued', error: 'Responders are paused.' });
  await restored.call('settings.set', { respondersPaused: false });
  expect((await gate.reached(2)).map(({ text }) => text)).toEqual(['1', '2']);
});

test('a follow-up replaces the run, so the answer takes it in', async () => {
  const { gate, post, reaches } = await gated({ send: true });
  const { id } = await post('Lunch?');
  const [{ pid }] = await gate.reached();
  await post('No, dinner', { taskId: id });
  await ended(pid);
  gate.open();
  expect((await reaches(id, 'COMPLETED')).artifacts[0].parts).toEqual([{ text: 'Re: No, dinner' }]);
});

test.each([
  ['answers', 'tasks.answer', ({ id }) => ({ id, kind: 'ask', text: 'When?' })],
  ['quarantines', 'requests.quarantine', ({ id }) => ({ ids: [id] })],
  ['deletes', 'tasks.delete', ({ id }) => ({ ids: [id] })],
  ['stops', 'drafts.stop', ({ id }) => ({ id })],
] as const)('a run ends, and frees its place, when the owner %s its task', async (_, name, inputFor) => {
  const { call, gate, post } = await gated({ concurrentRuns: 1 });
  const [first] = [await post('1'), await post('2')];
  const [{ pid }] = await gate.reached();
  await call(name, inputFor(first) as never);
  await ended(pid);
  expect((await gate.reached(2))[1].text).toBe('2');
});

test('a task that its responder said was in progress no longer says so once the run is stopped', async () => {
  const body = `say({ intray: 'progress', text: 'Looking' }); ${createGate().wait}`;
  const { call, post, reaches } = await inboxWith(script(body), { send: true });
  const { id } = await reaches((await post('Lunch?')).id, 'WORKING');
  await call('drafts.stop', { id });
  await reaches(id, 'SUBMITTED');
});

test('removing the responder ends its runs', async () => {
  const { call, gate, post, assistance } = await gated({ concurrentRuns: 1 });
  const tasks = [await post('1'), await post('2')];
  const [{ pid }] = await gate.reached();
  await call('responders.remove', { agent: 'main' });
  await ended(pid);
  for (const { id } of tasks) expect(await assistance(id)).toMatchObject({ run: null, canRedo: false });
});

test('sending can be narrowed to chosen contacts, and taken back in the middle of a run', async () => {
  const { inbox, call, gate, program, post, draftOf, reaches } = await gated({ send: true });
  const cy = await inbox.contact('cy');
  const fromCy = await cy.send('From cy', {}, { returnImmediately: true });
  const fromBo = await post('From bo');
  await gate.reached(2);
  await call('responders.set', { agent: 'main', program, send: true, sendTo: [' BO '] });
  gate.open();
  await reaches(fromBo.id, 'COMPLETED');
  expect((await draftOf(fromCy.id)).text).toBe('Re: From cy');
});

test('a blocking send waits only for a responder that may send', async () => {
  const { inbox, bo, call, gate, program } = await gated({ concurrentRuns: 3 });
  const timers = vi.spyOn(inbox.clock, 'after');
  const hasWaited = () => timers.mock.calls.some(([ms]) => ms === LIMITS.defaultWaitMs);
  await bo.send('Drafted');
  expect(hasWaited()).toBe(false);
  await call('responders.set', { agent: 'main', program, send: true, concurrentRuns: 3 });
  const sent = bo.send('Sent');
  await eventually(() => expect(hasWaited()).toBe(true));
  inbox.clock.advance(LIMITS.defaultWaitMs);
  expect((await sent).status.state).toBe('TASK_STATE_SUBMITTED');
  await gate.reached(2);
});

test("a redo gets the owner's note and the draft, and only ever drafts", async () => {
  const body = `const { note, draft } = task.metadata.intray; console.log(note + ' / ' + draft)`;
  const { call, post, draftOf } = await inboxWith(null);
  const { id } = await post('Lunch?');
  await expect(call('drafts.redo', { id })).rejects.toThrow(/no responder/);
  await call('drafts.save', { id, text: 'Yes' });
  await call('responders.set', { agent: 'main', program: script(body), send: true });
  await call('drafts.redo', { id, note: 'Warmer' });
  expect((await draftOf(id)).text).toBe('Warmer / Yes');
});
