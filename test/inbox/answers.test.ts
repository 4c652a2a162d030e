import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/shared/limits.ts';
import { HOUR } from '../../src/shared/clock.ts';
import { createTestClock } from '../support/clock.ts';
import { startTestService } from '../support/service.ts';

async function withTask() {
  const inbox = await startTestService();
  const bo = await inbox.contact();
  const { id, contextId } = await bo.send('Are you free?');
  const state = async (taskId = id) => (await bo.get(taskId)).status.state;
  return { ...inbox, bo, id, contextId, state };
}

test.each([
  ['reply', 'TASK_STATE_COMPLETED', 'done', 'Words'],
  ['ask', 'TASK_STATE_INPUT_REQUIRED', 'asked', 'Words'],
  ['update', 'TASK_STATE_WORKING', 'waiting', 'Words'],
  ['decline', 'TASK_STATE_REJECTED', 'done', 'This task was declined: Words'],
] as const)('%s moves the task to %s', async (kind, state, bucket, text) => {
  const { call, bo, id } = await withTask();
  expect(await call('tasks.answer', { id: ` ${id.toUpperCase()}\n`, kind, text: 'Words' })).toMatchObject({
    bucket,
  });
  const task = await bo.get(id);
  expect(task.status).toMatchObject({ state, message: { parts: [{ text }] } });
  expect(task.history.at(-1).parts).toEqual([{ text }]);
  expect(task.artifacts?.[0].parts).toEqual(kind === 'reply' ? [{ text }] : undefined);
  await expect.poll(async () => (await call('tasks.get', { id })).collected?.by).toBe('fetched');
});

test('an empty answer, or one to a finished task, is refused and changes nothing', async () => {
  const { call, bo, id } = await withTask();
  await expect(call('tasks.answer', { id, kind: 'reply', text: ' \n' })).rejects.toThrow(/nothing to send/);
  await bo.result('CancelTask', { id });
  await expect(call('tasks.answer', { id, kind: 'reply', text: 'Late' })).rejects.toThrow(/already canceled/);
  expect((await bo.get(id)).history).toHaveLength(1);
});

test('one reply can close a thread, but approves nothing in Requests', async () => {
  const { call, bo, id, contextId, state } = await withTask();
  const second = await bo.send('More', { contextId });
  const held = await bo.send('Odd', { contextId });
  await call('requests.quarantine', { ids: [held.id] });
  expect((await call('tasks.thread', { id: second.id })).map((task) => task.id)).toEqual([
    id,
    second.id,
    held.id,
  ]);
  await call('tasks.answer', { id: second.id, kind: 'reply', text: 'Yes', closeThread: true });
  expect(await Promise.all([id, second.id, held.id].map((each) => state(each)))).toEqual([
    'TASK_STATE_COMPLETED',
    'TASK_STATE_COMPLETED',
    'TASK_STATE_SUBMITTED',
  ]);
});

/** Stops the service, and puts its files back as a crash would have left them. A copy would count as another inbox. */
async function crash({ home, stop }) {
  const files = ['inbox.db', 'inbox.db-wal'].map((name) => join(home, name));
  const contents = files.map((file) => readFileSync(file));
  await stop();
  for (const [index, file] of files.entries()) writeFileSync(file, contents[index]);
}

describe('an answer in its undo window', () => {
  async function withPending() {
    const inbox = await withTask();
    const thaw = inbox.clock.freeze();
    const { undo } = await inbox.call('tasks.answer', {
      id: inbox.id,
      kind: 'reply',
      text: 'Yes',
      undoable: true,
    });
    return { ...inbox, token: undo, thaw };
  }

  test('goes out when the window ends, and can then not be undone', async () => {
    const { call, clock, state, token } = await withPending();
    expect(await state()).toBe('TASK_STATE_SUBMITTED');
    clock.advance(LIMITS.undoMs);
    await expect.poll(() => state()).toBe('TASK_STATE_COMPLETED');
    await expect(call('undo.apply', { token })).rejects.toThrow(/too late/);
  });

  test('returns to the composer when undone', async () => {
    const { call, restart, id, state, token } = await withPending();
    await call('undo.apply', { token });
    await restart();
    expect(await state()).toBe('TASK_STATE_SUBMITTED');
    expect(await call('composer.get', { id })).toMatchObject({ kind: 'reply', text: 'Yes' });
  });

  test('returns to the composer if the caller cancels first', async () => {
    const { call, clock, bo, id } = await withPending();
    await bo.result('CancelTask', { id });
    clock.advance(LIMITS.undoMs);
    await expect.poll(() => call('composer.get', { id })).toMatchObject({ kind: 'reply', text: 'Yes' });
  });

  test('is held by a follow-up, with a note that says why', async () => {
    const { call, restart, bo, id } = await withPending();
    await bo.send('Stop, make it Friday', { taskId: id });
    await restart();
    const task = await call('tasks.get', { id });
    expect(task).toMatchObject({ state: 'submitted', unread: true, pending: null });
    expect(task.entries.at(-1).body).toBe('Your reply was not sent, because the sender wrote again first.');
    expect(await call('composer.get', { id })).toMatchObject({ kind: 'reply', text: 'Yes' });
  });

  test('stays its own when another reply closes the thread', async () => {
    const { call, clock, bo, id, contextId, state } = await withPending();
    const second = await bo.send('More', { contextId });
    await call('tasks.answer', { id: second.id, kind: 'reply', text: 'No', closeThread: true });
    clock.advance(LIMITS.undoMs);
    await expect.poll(() => state()).toBe('TASK_STATE_COMPLETED');
    expect((await bo.get(id)).artifacts[0].parts).toEqual([{ text: 'Yes' }]);
  });

  test('is sent by quitting', async () => {
    const { call, restart, state } = await withPending();
    await restart();
    expect(await state()).toBe('TASK_STATE_COMPLETED');
    expect((await call('activity.days', { days: 1 }))[0]).toMatchObject({ received: 1, answered: 1 });
  });

  test('can still be undone after a crash', async () => {
    const { home, stop, clock, id, token } = await withPending();
    await crash({ home, stop });
    const { call } = await startTestService({ home, clock, port: 0 });
    expect(await call('undo.apply', { token })).toEqual({ ids: [id] });
    expect(await call('composer.get', { id })).toMatchObject({ kind: 'reply', text: 'Yes' });
  });

  test.each([HOUR, -HOUR])('is sent after a crash, with the clock moved by %i ms', async (jump) => {
    const { home, stop, id } = await withPending();
    await crash({ home, stop });
    const clock = createTestClock();
    clock.advance(jump);
    const { call } = await startTestService({ home, clock, port: 0 });
    await expect.poll(async () => (await call('tasks.get', { id })).state).toBe('completed');
  });
});

test('composer text is not kept for a task that has been deleted', async () => {
  const { call, id } = await withTask();
  await call('tasks.delete', { ids: [id] });
  for (const each of [id, 'compose'])
    await call('composer.save', { id: each, kind: 'reply', text: 'Private' });
  expect(await call('composer.get', { id })).toBeNull();
  expect(await call('composer.get', { id: 'compose' })).toMatchObject({ text: 'Private' });
});

test.each([
  [{ parts: [{ text: '\r\n  First   line\r\nSecond' }] }, 'First line'],
  [{ metadata: { subject: ' Stated\n subject ' } }, 'Stated subject'],
  [{ metadata: { subject: 'Second best', agentchat: { subject: 'Best' } } }, 'Best'],
  [{ metadata: { subject: 7 } }, 'Body'],
  [{ parts: [{ raw: 'AA==', filename: 'plan.pdf' }] }, 'plan.pdf'],
  [{ parts: [{ text: `x${'😀'.repeat(200)}` }] }, `x${'😀'.repeat(99)}`],
])('the subject of %j', async (fields, subject) => {
  const { call, bo } = await withTask();
  const { id } = await bo.send('Body', fields);
  expect((await call('tasks.get', { id })).subject).toBe(subject);
});

test.each([0, 1, 786_431, 786_432, 786_433, 2_000_000])(
  'a file of %i bytes comes back whole',
  async (size) => {
    const { call, bo, id } = await withTask();
    const base64 = randomBytes(size).toString('base64');
    await call('tasks.answer', { id, kind: 'reply', files: [{ name: 'a.bin', base64 }] });
    expect((await bo.get(id)).artifacts[0].parts[0].raw === base64).toBe(true);
    expect((await call('files.read', { id, file: 1 })).base64 === base64).toBe(true);
  },
);
