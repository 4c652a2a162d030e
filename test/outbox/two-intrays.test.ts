import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { keyBlockFor } from '../../src/shared/key-block.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { eventually, startTestService } from '../support/service.ts';
import { startSender } from './sender.ts';

const fileOf = (name: string, bytes: number) => ({ name, base64: randomBytes(bytes).toString('base64') });
const onlyTask = ({ call }) =>
  eventually(async () => {
    const { items } = await call('tasks.list', { folder: 'all' });
    expect(items).toHaveLength(1);
    return call('tasks.get', { id: items[0].id });
  });

test('two Intrays hold a conversation through a relay, and are never awake together', async () => {
  const { relay, ana: bo, wake: wakeBo } = await startRelayedService({}, { handle: 'bo' });
  const { address, key } = await bo.contact('ana');
  const ana = await startSender();
  await relay.join(ana);
  const [draft, form, signed] = [
    fileOf('draft.pdf', 40_000),
    fileOf('form.pdf', 3000),
    fileOf('signed.pdf', 50_000),
  ];
  async function sleepBo() {
    await inStep(bo);
    await bo.stop();
  }
  async function wakeAna() {
    await ana.restart();
    ana.service.wake();
  }

  await sleepBo();
  const id = await ana.send(keyBlockFor(address, key!), { text: 'Will you sign this?', files: [draft] });
  const { remoteTaskId } = await ana.shows(id, { state: 'following' });
  await ana.stop();

  await wakeBo();
  const received = await onlyTask(bo);
  expect(received).toMatchObject({
    id: remoteTaskId,
    subject: 'Will you sign this?',
    contact: { name: 'ana' },
  });
  expect(
    await bo.call('files.read', { id: received.id, file: received.entries[0].parts[1].file }),
  ).toMatchObject(draft);
  await bo.call('tasks.answer', { id: received.id, kind: 'ask', text: 'With which date?', files: [form] });
  await sleepBo();

  await wakeAna();
  await ana.reaches(id, 'input-required');
  await ana.call('outbound.followUp', { id, text: 'The 14th.' });
  await ana.shows(id, { state: 'following' });
  // The relay's replica may still show the question, which must not come back as a new one.
  await ana.call('outbound.retry', { id });
  await ana.shows(id, { state: 'following' });
  await ana.stop();

  await wakeBo();
  expect((await onlyTask(bo)).entries.map(({ body }) => body)).toEqual([
    'Will you sign this?',
    'With which date?',
    'The 14th.',
  ]);
  await bo.call('tasks.answer', { id: received.id, kind: 'reply', text: 'Signed.', files: [signed] });
  await sleepBo();

  await wakeAna();
  await ana.reaches(id, 'completed');
  expect(await ana.thread(id)).toEqual([
    'us: Will you sign this?',
    'them: With which date?',
    'us: The 14th.',
    'them: Signed.',
  ]);
  expect(await ana.files(id)).toMatchObject([form, signed]);
  expect(await ana.call('outbound.card', { address: '@bo/main' })).toMatchObject({ address, hasKey: true });
});

test('a stream opened while the other is asleep brings the reply when they wake', async () => {
  const { ana: bo, wake } = await startRelayedService({}, { handle: 'bo' });
  const { address, key } = await bo.contact('ana');
  await inStep(bo);
  await bo.stop();
  const ana = await startSender();
  const id = await ana.send(address, { key });
  await ana.shows(id, { state: 'following' });
  await wake();
  await bo.call('tasks.answer', { id: (await onlyTask(bo)).id, kind: 'decline', text: 'Not today.' });
  await ana.reaches(id, 'rejected');
  expect(await ana.thread(id)).toEqual(['us: Will it rain?', 'them: This task was declined: Not today.']);
});

test('files too large for a stream go both ways, in an update and in the reply', async () => {
  const [ana, bo] = await Promise.all([startSender(), startTestService({ handle: 'bo' })]);
  const { address, key } = await bo.contact('ana');
  const [video, still, cut] = [
    fileOf('video.mp4', 5_000_000),
    fileOf('still.png', 1000),
    fileOf('cut.mp4', 4_000_000),
  ];
  const id = await ana.send(address, { key, text: '', files: [video] });
  const received = await onlyTask(bo);
  await bo.call('tasks.answer', { id: received.id, kind: 'update', files: [still] });
  await ana.reaches(id, 'working');
  await bo.call('tasks.answer', { id: received.id, kind: 'reply', files: [cut] });
  await ana.reaches(id, 'completed');
  expect(await ana.thread(id)).toEqual(['us: ', 'them: ', 'them: ']);
  expect((await ana.files(id)).map(({ base64 }, index) => base64 === [still, cut][index]?.base64)).toEqual([
    true,
    true,
  ]);
});

test('a private agent, which shows no card, takes a task from whoever holds a key', async () => {
  const [ana, bo] = await Promise.all([startSender(), startTestService({ handle: 'bo' })]);
  await bo.call('agents.set', { agent: 'main', visibility: 'private' });
  const { address, key } = await bo.contact('ana');
  await expect(ana.call('outbound.card', { address: address.replace('main', 'nope'), key })).rejects.toThrow(
    'No A2A agent',
  );
  const id = await ana.send(address.slice(0, -1), { key });
  await bo.call('tasks.answer', { id: (await onlyTask(bo)).id, kind: 'reply', text: 'Yes.' });
  expect(await ana.reaches(id, 'completed')).toMatchObject({ contact: { name: '@bo/main' } });
});

test('an address without its last slash reaches that agent and no other, and a wrong key shows before sending', async () => {
  const [ana, bo] = await Promise.all([startSender(), startTestService({ handle: 'bo' })]);
  await bo.call('agents.create', { slug: 'work' });
  await bo.call('settings.set', { publicUrl: 'https://bo.example.org/inbox' });
  const { key } = await bo.contact('ana', { agent: 'work' });
  const address = bo.address.replace('main/', 'work');
  expect(await ana.call('outbound.card', { address })).toMatchObject({ needsKey: true, hasKey: false });
  await expect(ana.call('outbound.card', { address, key: 'wrong' })).rejects.toMatchObject({
    code: 'unauthenticated',
  });
  const id = await ana.send(address);
  await ana.shows(id, { state: 'stuck', needsKey: true });
  await ana.call('outbound.retry', { id, key });
  expect(await onlyTask(bo)).toMatchObject({ agent: 'work' });
});
