import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/shared/limits.ts';
import { DAY } from '../../src/shared/clock.ts';
import { callerAt, startTestService, textMessage } from '../support/service.ts';

async function withOpenDoor() {
  const inbox = await startTestService();
  const bucketOf = async (id: string) => (await inbox.call('tasks.get', { id })).bucket;
  return { ...inbox, stranger: await inbox.stranger(), bucketOf };
}

test('anonymous callers are rejected until the agent is open, and again while doorClosed is set', async () => {
  const { call, address, contact, stranger } = await startTestService();
  await expect(callerAt(address).send('Hello')).rejects.toMatchObject({ status: 401 });
  const { id } = await (await stranger()).send('Hello');
  expect(await call('tasks.get', { id })).toMatchObject({
    bucket: 'requests',
    contact: { name: '@a2a_anonymous' },
  });

  await call('settings.set', { doorClosed: true });
  await expect(callerAt(address).send('Hello')).rejects.toMatchObject({ status: 401 });
  await (await contact()).send('Still welcome');
  expect(await call('tasks.counts', {})).toMatchObject({ inbox: 1, requests: 1 });
  expect((await call('refusals.list', {})).reduce((sum, { count }) => sum + count, 0)).toBe(2);
});

test('two anonymous callers share no thread and no task, even with the same ids', async () => {
  const { call, stranger, address } = await withOpenDoor();
  const same = { messageId: 'm', contextId: 'shared' };
  const first = await stranger.send('Same words', same);
  const second = await callerAt(address).send('Same words', same);
  expect(second.id).not.toBe(first.id);
  expect((await call('tasks.thread', { id: second.id })).map(({ id }) => id)).toEqual([second.id]);
  await call('tasks.answer', { id: second.id, kind: 'reply', text: 'For you alone', closeThread: true });
  expect(JSON.stringify(await stranger.get(first.id))).not.toContain('For you alone');
  await expect(stranger.result('ListTasks', { contextId: 'shared' })).rejects.toMatchObject({ status: 401 });
});

test('approving a task does not trust its sender', async () => {
  const { call, contact, stranger, bucketOf } = await withOpenDoor();
  for (const caller of [stranger, await contact('bo', { screened: true })]) {
    const { id } = await caller.send('First');
    await call('requests.approve', { ids: [id] });
    expect(await bucketOf(id)).toBe('waiting');
    await caller.send('A follow-up', { taskId: id });
    expect(await bucketOf(id)).toBe('requests');
    expect(await bucketOf((await caller.send('Second')).id)).toBe('requests');
  }
});

test('a row holds only identical requests, and look-alikes come with all their text', async () => {
  const { call, stranger } = await withOpenDoor();
  const greeting =
    'Dear owner, we hope that this message finds you well, and write to you about our offer. '.repeat(4);
  const send = async (...args: Parameters<typeof stranger.send>) => (await stranger.send(...args)).id;
  const pay = `${greeting}Pay 9 EUR`;
  const same = [await send(pay), await send(pay, { contextId: 'other' })];
  const followedUp = await send(pay);
  await send('Make it 9,000', { taskId: followedUp });
  const withPart = (part: object) => send('', { parts: [{ text: pay }, part] });
  const otherNumber = await send(`${greeting}Pay 9,000 EUR`);
  const otherWords = await send(`${greeting}May I cite your paper?`);
  const alone = [
    followedUp,
    otherNumber,
    otherWords,
    await send(pay, { metadata: { note: 'wire it' } }),
    await withPart({ url: 'https://a.example/' }),
    await withPart({ data: { amount: 9000 } }),
    await withPart({ raw: 'YQ==', filename: 'a.txt' }),
    await withPart({ raw: 'Yg==', filename: 'a.txt' }),
    await send('Something else entirely'),
  ];
  expect((await call('requests.list', {})).map(({ ids }) => ids).toReversed()).toEqual([
    same.toReversed(),
    ...alone.map((id) => [id]),
  ]);

  const { items } = await call('requests.lookAlikes', { id: same[0], limit: 50 });
  const itemOf = (id: string) => items.find(({ ids }) => ids.includes(id));
  expect(items[0].ids).toEqual(same.toReversed());
  expect(itemOf(otherNumber)).toMatchObject({ hasSameWords: true, text: `${greeting}Pay 9,000 EUR` });
  expect(itemOf(otherWords)).toMatchObject({ hasSameWords: false });
  expect(itemOf(alone.at(-1))).toBeUndefined();
});

test('identical requests are declined together, which can be undone', async () => {
  const { call, clock, stranger } = await withOpenDoor();
  const spam = [];
  while (spam.length < 3) spam.push((await stranger.send('Win $100 now!')).id);
  const real = await stranger.send('May I cite your paper?');
  const groups = async () => (await call('requests.list', {})).map(({ ids }) => ids);
  expect(await groups()).toEqual([[real.id], spam.toReversed()]);

  clock.freeze();
  const { undo } = await call('tasks.decline', { ids: spam, reason: 'Spam', undoable: true });
  expect(await call('tasks.counts', {})).toMatchObject({ requests: 1, all: 4 });
  expect(await groups()).toEqual([[real.id]]);
  await call('undo.apply', { token: undo });
  expect(await groups()).toHaveLength(2);
  expect(await call('composer.get', { id: spam[0] })).toBeNull();

  await call('tasks.decline', { ids: spam, reason: 'No, thanks.' });
  expect((await stranger.get(spam[0])).status.message.parts[0].text).toBe(
    'This task was declined: No, thanks.',
  );
  expect((await call('activity.days', { days: 1 }))[0].received).toBe(0);
});

test('undo reverses an approval or a quarantine, but not past a message that the owner has not seen', async () => {
  const { call, contact, stranger, bucketOf } = await withOpenDoor();
  const request = await stranger.send('Hello');
  await call('undo.apply', { token: (await call('requests.approve', { ids: [request.id] })).undo });
  expect(await bucketOf(request.id)).toBe('requests');

  const bo = await contact();
  const { id } = await bo.send('Hello');
  const { undo } = await call('requests.quarantine', { ids: [id] });
  await bo.send('Something new', { taskId: id });
  await expect(call('undo.apply', { token: undo })).rejects.toThrow(/too late/);
  expect(await bucketOf(id)).toBe('requests');
});

test('undoing an earlier snooze does not undo a quarantine', async () => {
  const { call, contact, clock, bucketOf } = await withOpenDoor();
  const { id } = await (await contact()).send('Hello');
  const { undo } = await call('tasks.snooze', { ids: [id], until: clock.now() + 60_000 });
  await call('requests.quarantine', { ids: [id] });
  await expect(call('undo.apply', { token: undo })).rejects.toThrow(/too late/);
  expect(await bucketOf(id)).toBe('requests');
});

describe('trusting an anonymous sender', () => {
  async function withOffer() {
    const inbox = await withOpenDoor();
    const { id } = await inbox.stranger.send('It is me, Bo');
    const made = await inbox.call('contacts.trustSender', { id, name: 'Bo', offer: true });
    const isOffered = async () => JSON.stringify(await inbox.stranger.get(id)).includes(made.key);
    return { ...inbox, id, made, isOffered };
  }

  test('offers a key to that sender alone, until it is first used', async () => {
    const { call, id, made, isOffered, bucketOf } = await withOffer();
    expect(await isOffered()).toBe(true);
    expect(
      JSON.stringify([await call('tasks.get', { id }), await call('tasks.callerView', { id })]),
    ).not.toContain(made.key);
    expect(await bucketOf((await callerAt(made.address, made.key).send('With my key')).id)).toBe('waiting');
    await expect.poll(isOffered).toBe(false);
  });

  test('withdraws an offer that nobody took up', async () => {
    const { clock, isOffered } = await withOffer();
    clock.advance(LIMITS.keyOfferMs);
    await expect.poll(isOffered).toBe(false);
  });
});

test('a flood fills only its own quota, and sending and canceling cannot fill the disk', async () => {
  const { call, contact, stranger, address } = await withOpenDoor();
  const bo = await contact();
  const answered = await stranger.send('A real question');
  await call('tasks.answer', { id: answered.id, kind: 'ask', text: 'Which one?' });
  await stranger.send('Never mind', { taskId: answered.id });
  await stranger.result('CancelTask', { id: answered.id });
  const ids: string[] = [];
  await call('settings.set', { trustProxy: true });
  const flood = async (_, index: number) =>
    (
      await stranger.rpc(
        'SendMessage',
        { message: textMessage('Flood') },
        { 'x-forwarded-for': `192.0.2.${index}` },
      )
    ).result.task.id;
  while (ids.length < LIMITS.pendingRequests)
    ids.push(...(await Promise.all(Array.from({ length: 10 }, flood))));

  const refused = await callerAt(address).rpc('SendMessage', {
    message: { role: 'ROLE_USER', parts: [{ text: 'x' }] },
  });
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '600']);
  expect((await bo.send('Unharmed')).status.state).toBe('TASK_STATE_SUBMITTED');

  await call('tasks.decline', { ids });
  for (let more = 0; more < 5; more++)
    await stranger.result('CancelTask', { id: (await stranger.send('Again')).id });
  expect(await call('tasks.counts', {})).toMatchObject({
    inbox: 1,
    requests: 0,
    // The task that the owner answered is theirs, and outside the quota.
    done: LIMITS.pendingRequests + 1,
  });
  expect((await stranger.get(answered.id)).history).toHaveLength(3);
});

test('a request expires sooner than a task', async () => {
  const { clock, contact, stranger } = await withOpenDoor();
  const bo = await contact();
  const [request, task] = [await stranger.send('Hello'), await bo.send('Hello')];
  clock.advance(LIMITS.requestDays * DAY);
  await expect.poll(async () => (await stranger.get(request.id)).status.state).toBe('TASK_STATE_FAILED');
  expect((await bo.get(task.id)).status.state).toBe('TASK_STATE_SUBMITTED');
});

test('an old task that is moved to Requests does not expire on the spot', async () => {
  const { call, clock, contact, stranger, bucketOf } = await withOpenDoor();
  const bo = await contact();
  const { id } = await bo.send('Hello');
  clock.advance(2 * DAY);
  const request = await stranger.send('Hello');
  clock.advance((LIMITS.requestDays - 1) * DAY);
  await call('requests.quarantine', { ids: [id] });
  clock.advance(DAY);
  await expect.poll(() => bucketOf(request.id)).toBe('done');
  expect(await bucketOf(id)).toBe('requests');
  clock.advance(LIMITS.requestDays * DAY);
  await expect.poll(() => bucketOf(id)).toBe('done');
});
