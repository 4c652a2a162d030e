import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { restoreInbox } from '../../src/service/restore.ts';
import { DAY, MINUTE } from '../../src/shared/clock.ts';
import { MB } from '../../src/shared/limits.ts';
import { startSender } from '../outbox/sender.ts';
import { runCli } from '../support/cli.ts';
import { startReceiver } from '../support/receiver.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { callerAt, eventually, scratchFolder, startTestService, textMessage } from '../support/service.ts';
import { stateOf } from './scenes.ts';

const fileOf = (bytes: number) => ({
  parts: [{ raw: randomBytes(bytes).toString('base64'), filename: 'a.bin' }],
});
const keyIn = (task) => /Key: (\w+)/.exec(JSON.stringify(task.status))?.[1];

/** An open agent at its default limits. Its strangers' addresses are only what the proxy's header says. */
async function openInbox(path: 'direct' | 'live' | 'away', limits = {}) {
  const relayed = path === 'direct' ? undefined : await startRelayedService({ trustProxy: true, limits });
  const ana = relayed?.ana ?? (await startTestService());
  await ana.call('settings.set', { trustProxy: true });
  await ana.call('agents.set', { agent: 'main', policy: 'open' });
  const address = relayed?.publicAddress ?? ana.address;
  const stranger = callerAt(address);
  const from =
    (source: string) =>
    (fields = {}) =>
      stranger.rpc(
        'SendMessage',
        { message: textMessage('Hello', fields), configuration: { historyLength: 0 } },
        { 'x-forwarded-for': source },
      );
  /** Leaves callers on the path under test, with the relay up to date. */
  async function settle() {
    if (relayed) await inStep(ana);
    if (path === 'away') await ana.stop();
  }
  if (relayed) await inStep(ana);
  return { ...relayed, ana, address, stranger, from, settle };
}

describe.each(['direct', 'live', 'away'] as const)('a stranger, %s', (path) => {
  test('cannot jam the door for another, or for an approved conversation', async () => {
    const { ana, stranger, from, settle } = await openInbox(path);
    const { id } = (await from('192.0.2.1')()).result.task;
    await ana.call('tasks.answer', { id, kind: 'ask', text: 'Which day?' });
    await settle();
    const flood = async (source: (n: number) => string) => {
      const statuses = [];
      for (let n = 0; n < 35; n++) statuses.push((await from(source(n))()).status);
      return statuses.filter((status) => status === 200).length;
    };
    // One IPv6 network is one source.
    expect(await flood((n) => `2001:db8::${n + 1}`)).toBe(15);
    expect((await from('192.0.2.2')()).status).toBe(200);
    expect(await flood((n) => `198.51.100.${n}`)).toBeLessThan(15);
    expect((await from('192.0.2.3')()).status).toBe(429);
    // A new task does not get the conversation's limits by mentioning it.
    expect((await from('192.0.2.3')({ taskId: id, task_id: '' })).status).toBe(429);
    expect((await from('192.0.2.1')({ taskId: id })).status).toBe(200);
    expect(stateOf(await stranger.get(id))).toBe('SUBMITTED');
  });

  test('attaches 5 MB, and is told the limit past that', async () => {
    const { from, settle } = await openInbox(path);
    await settle();
    expect((await from('192.0.2.1')(fileOf(5 * MB))).status).toBe(200);
    expect(await from('192.0.2.2')(fileOf(6 * MB))).toMatchObject({
      status: 413,
      error: { message: expect.stringContaining('7 MB') },
    });
  });

  test('who is trusted gets a key that sees their task, which their link still opens', async () => {
    const { ana, address, stranger, settle, wake } = await openInbox(path);
    const { id } = await stranger.send('May I?');
    const made = await ana.call('contacts.trustSender', { id, name: 'cy', offer: true });
    expect(await ana.call('contacts.trustSender', { id, name: 'cy again', offer: true })).toBeNull();
    expect((await ana.call('contacts.list', {})).filter(({ kind }) => kind === 'caller')).toHaveLength(1);
    expect(await ana.call('contacts.list', {})).toContainEqual(
      expect.objectContaining({ name: 'cy', taskCount: 1 }),
    );
    expect((await ana.call('tasks.get', { id })).contact).toMatchObject({ kind: 'caller', name: 'cy' });
    expect((await ana.call('tasks.list', { folder: 'all', contact: 'cy' })).items).toMatchObject([{ id }]);
    expect(JSON.stringify(await ana.call('tasks.callerView', { id }))).not.toContain(made.key);
    const other = await ana.contact('bo');
    await settle();

    expect(keyIn(await stranger.get(id))).toBe(made.key);
    const cy = callerAt(address, made.key);
    await cy.send('With my key', { taskId: id });
    expect((await stranger.get(id)).history.at(-1).parts).toEqual([{ text: 'With my key' }]);
    await expect(other.get(id)).rejects.toThrow(/no task|no record/);

    if (path === 'away') await wake();
    expect(await cy.result('ListTasks', {})).toMatchObject({ totalSize: 1, tasks: [{ id }] });
    await eventually(async () => expect(keyIn(await stranger.get(id))).toBeUndefined());
    await ana.call('contacts.set', { id: 'cy', trust: 'blocked' });
    await settle();
    await expect(stranger.get(id)).rejects.toMatchObject({ status: 403 });
    const followUp = { message: textMessage('Again', { taskId: 'another', task_id: id }) };
    const spellings = [
      await stranger.rpc('GetTask', { id, taskId: 'another' }),
      await stranger.rpc('CancelTask', { id, message: {} }),
      await stranger.rpc('SendMessage', followUp),
      await stranger.rpc('ListTaskPushNotificationConfigs', { taskId: 'another', task_id: id }),
      await stranger.rpc('tasks/pushNotificationConfig/list', { id, taskId: 'another' }),
      await fetch(`${address}tasks/${id}?taskId=another`),
    ];
    expect(spellings.map(({ status }) => status)).toEqual(spellings.map(() => 403));
  });
});

test.each(['direct', 'live'] as const)(
  'a block ends the stream and withholds the webhook of the task that a contact sent as a stranger, %s',
  async (path) => {
    const { ana, address, stranger } = await openInbox(path);
    const receiver = await startReceiver();
    await ana.call('webhooks.allow', { host: receiver.host });
    const { id } = await stranger.send('May I?', {}, { taskPushNotificationConfig: { url: receiver.url } });
    const stream = await fetch(`${address}tasks/${id}:subscribe`);
    await ana.call('contacts.trustSender', { id, name: 'cy', offer: false });
    await ana.call('contacts.set', { id: 'cy', trust: 'blocked' });
    await ana.call('tasks.answer', { id, kind: 'reply', text: 'Not for you' });
    const events = await stream.text();
    expect.soft(events).toContain('has blocked this sender');
    expect.soft(events).not.toContain('Not for you');
    await eventually(async () =>
      expect(JSON.stringify(await ana.call('webhooks.log', {}))).toContain('its sender is blocked'),
    );
  },
);

test('nor does their held follow-up enter that task', async () => {
  const { ana, relay, stranger, settle } = await openInbox('away');
  const { id } = await stranger.send('May I?');
  await ana.call('contacts.trustSender', { id, name: 'cy', offer: false });
  await settle();
  await stranger.send('Held', { taskId: id });
  await relay.stop();
  await ana.restart();
  await ana.call('contacts.set', { id: 'cy', trust: 'blocked' });
  await relay.restart();
  ana.service.wake();
  await inStep(ana);
  expect(JSON.stringify(await ana.call('tasks.callerView', { id }))).not.toContain('Held');
  expect((await ana.call('tasks.list', { folder: 'requests' })).items).toContainEqual(
    expect.objectContaining({ subject: 'Held' }),
  );
});

test.each(['direct', 'live'] as const)('an offered key reaches a stream and a webhook, %s', async (path) => {
  const { ana, address, stranger } = await openInbox(path);
  const receiver = await startReceiver();
  await ana.call('webhooks.allow', { host: receiver.host });
  const { id } = await stranger.send('May I?', {}, { taskPushNotificationConfig: { url: receiver.url } });
  const stream = await fetch(`${address}tasks/${id}:subscribe`);
  const { key } = await ana.call('contacts.trustSender', { id, name: 'cy', offer: true });
  expect(keyIn((await receiver.received()).json.task)).toBe(key);
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Yes' });
  const events = (await stream.text()).split('\n\n').filter((event) => event.includes(key));
  expect(events[0]).toContain('TASK_STATE_SUBMITTED');
});

test.each(['direct', 'live'] as const)(
  'another Intray takes an offered key, keeps it out of its history and uses it, %s',
  async (path) => {
    const { ana, address } = await openInbox(path);
    const bo = await startSender();
    const sent = await bo.send(address, { text: 'May I?' });
    const { remoteTaskId: id } = await bo.shows(sent, { state: 'following' });
    const other = await bo.send(address, { text: 'And this?' });
    const { remoteTaskId: otherId } = await bo.shows(other, { state: 'following' });
    const { key } = await ana.call('contacts.trustSender', { id, name: 'bo', offer: true });
    await eventually(async () => {
      bo.service.wake();
      expect(await bo.call('outbound.remotes', {})).toMatchObject([{ hasKey: true }]);
    });
    await ana.call('tasks.answer', { id, kind: 'reply', text: 'Yes' });
    await bo.shows(sent, { state: 'settled' });
    expect(JSON.stringify(await bo.call('tasks.get', { id: sent }))).not.toContain(key);
    // The key cannot read their other anonymous task.
    await ana.call('tasks.answer', { id: otherId, kind: 'reply', text: 'That too' });
    await bo.reaches(other, 'completed');
    await bo.send(address, { text: 'As a contact' });
    await eventually(async () =>
      expect((await ana.call('tasks.list', {})).items).toMatchObject([{ contact: { name: 'bo' } }]),
    );
  },
);

test('the relay shows an offered key for 7 days at most', async () => {
  const { ana, relay, stranger, settle } = await openInbox('away');
  const { id } = await stranger.send('May I?');
  const { key } = await ana.call('contacts.trustSender', { id, name: 'cy', offer: true });
  await settle();
  expect(keyIn(await stranger.get(id))).toBe(key);
  relay.clock.advance(7 * DAY + MINUTE);
  expect(keyIn(await stranger.get(id))).toBeUndefined();
});

test("a restore recovers a stranger's name and subject, and a block on the contact that they became", async () => {
  const { ana, stranger, settle } = await openInbox('away');
  const [home, passphrase] = [scratchFolder(), 'a long passphrase'];
  const { path } = await ana.call('backup.write', { path: join(scratchFolder(), 'backup'), passphrase });
  const named = await stranger.send(`A talk\n${'word '.repeat(2000)}`, {
    metadata: { intray: { name: 'Maria' } },
  });
  const { id } = await stranger.send('May I?');
  await ana.call('contacts.trustSender', { id, name: 'cy', offer: true });
  await inStep(ana);
  await ana.call('contacts.set', { id: 'cy', trust: 'blocked' });
  await settle();

  await restoreInbox({ home, path, passphrase, replace: false });
  const restored = await startTestService({ home });
  await eventually(() => restored.call('relay.resume', {}));
  await inStep(restored);
  expect(await restored.call('tasks.get', { id: named.id })).toMatchObject({
    subject: 'A talk',
    contact: { statedName: 'Maria' },
  });
  expect((await restored.call('tasks.get', { id })).contact.name).toBe('cy');
  await expect(stranger.get(id)).rejects.toMatchObject({ status: 403 });
});

test('one source fills half of Requests at most', async () => {
  const { ana, from } = await openInbox('direct');
  await ana.stranger();
  for (let n = 0; n < 6; n++) expect((await from('192.0.2.1')(fileOf(5 * MB))).status).toBe(200);
  expect(await from('192.0.2.1')(fileOf(5 * MB))).toMatchObject({
    status: 429,
    error: { message: expect.stringContaining('32 MB from one network address') },
  });
  expect((await from('192.0.2.2')(fileOf(5 * MB))).status).toBe(200);
});

test('nor does it fill the other half through held mail', async () => {
  const { ana, from, settle, wake } = await openInbox('away');
  for (let n = 0; n < 6; n++) await from('192.0.2.1')(fileOf(5 * MB));
  await settle();
  expect((await from('192.0.2.1')(fileOf(5 * MB))).status).toBe(200);
  await wake();
  await ana.stop();
  expect((await from('192.0.2.1')()).error.message).toContain('from one network address');
  expect((await from('192.0.2.2')()).status).toBe(200);
});

test('one source cannot time its sends to take two shares of one minute', async () => {
  const { ana, from } = await openInbox('direct');
  const sendMany = async (source: string, count: number) => {
    for (let n = 0; n < count; n++) await from(source)();
  };
  await sendMany('192.0.2.2', 1);
  ana.clock.advance(MINUTE / 2);
  await sendMany('192.0.2.1', 1);
  ana.clock.advance(MINUTE / 2);
  await sendMany('192.0.2.1', 15);
  ana.clock.advance(MINUTE / 2);
  await sendMany('192.0.2.1', 15);
  for (let n = 0; n < 5; n++) expect((await from('192.0.2.3')()).status).toBe(200);
});

test('one source fills half of the held mail at most, and an approved task gets past all of it', async () => {
  const { ana, from, settle, wake } = await openInbox('away', { anonymousHeldMessages: 4 });
  const { id } = (await from('192.0.2.9')()).result.task;
  await ana.call('tasks.answer', { id, kind: 'ask', text: 'Which day?' });
  await settle();
  const statuses = [];
  for (const last of [1, 1, 1, 2, 2, 3]) statuses.push((await from(`192.0.2.${last}`)()).status);
  expect(statuses).toEqual([200, 200, 429, 200, 200, 429]);
  expect((await from('192.0.2.1')({ taskId: id })).status).toBe(200);
  await wake();
  await ana.stop();
  expect((await from('192.0.2.1')()).status).toBe(200);
});

test("a reply is collected while the owner is away, past a flood, and the owner then sees the relay's doings", async () => {
  const { ana, relay, address, stranger, settle, wake } = await openInbox('away', { contactCopies: 3 });
  const { id } = await stranger.send('A private question');
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'A private answer' });
  await inStep(ana);
  for (let n = 0; n < 5; n++) await stranger.send(`Spam ${n}`);
  await settle();
  expect((await stranger.get(id)).artifacts[0].parts).toEqual([{ text: 'A private answer' }]);
  for (let n = 0; n < 2; n++) await callerAt(address, 'intray_wrong').rpc('GetTask', { id });

  await callerAt(address).rpc('GetTask', {});

  await relay.restart();
  const disk = readdirSync(relay.data)
    .map((name) => (name.startsWith('relay.db') ? readFileSync(join(relay.data, name), 'latin1') : ''))
    .join();
  expect(disk).not.toMatch(new RegExp(`A private|${id}`));
  await wake();
  expect((await ana.call('tasks.get', { id })).collected).toMatchObject({ by: 'fetched' });
  expect(await ana.call('refusals.list', {})).toMatchObject([
    { reason: 'Their request was not valid A2A. Your relay refused it while you were away.' },
    { cause: 'unknown_key', count: 2, reason: expect.stringContaining('Your relay refused it') },
  ]);
});

test('once answered, a stranger writes to the Inbox under their unverified name, held from local agents', async () => {
  const { ana, stranger } = await openInbox('direct');
  const events = [];
  ana.service.listen((event) => events.push(event));
  const { id } = await stranger.send('May I?', { metadata: { intray: { name: ' Ma\u202Eria\r\n' } } });
  await ana.call('requests.approve', { ids: [id] });
  await stranger.send('Please?', { taskId: id });
  expect(await ana.call('tasks.get', { id })).toMatchObject({
    bucket: 'requests',
    contact: { kind: 'anonymous', statedName: 'Ma ria' },
  });

  const asked = await runCli(ana.home, ['ask', id, '--text', 'What for?']);
  expect(asked.stdout).toContain('Sent to Unverified: Ma ria.');
  expect((await ana.call('export.thread', { id })).markdown).toMatch(/From: Unverified\\?: Ma ria/);
  await stranger.send('For a talk', { taskId: id });
  const arrived = await eventually(() => events.find(({ type }) => type === 'arrived').latest);
  expect(arrived).toMatchObject({
    id,
    bucket: 'waiting',
    preview: 'For a talk',
    flagged: true,
    hasFindings: false,
  });
  await expect(ana.asAgent()('tasks.get', { id })).rejects.toMatchObject({ code: 'task_not_found' });
  await ana.call('requests.approve', { ids: [id] });
  expect((await ana.asAgent()('tasks.get', { id })).preview).toBe('For a talk');
});

test('one notice a day says how many requests wait, across a restart', async () => {
  const { ana, stranger } = await openInbox('direct');
  const counts = [];
  const listen = () =>
    ana.service.listen((event) => event.type === 'requests-waiting' && counts.push(event.count));
  const advanceUntil = (step: number, expected: number[]) =>
    eventually(() => {
      if (counts.length < expected.length) ana.clock.advance(step);
      expect(counts).toEqual(expected);
    });
  listen();
  await stranger.send('One');
  await stranger.send('Two');
  await advanceUntil(MINUTE, [2]);
  const toldAt = ana.clock.now();
  await ana.restart();
  listen();
  await callerAt(ana.address).send('Three');
  await advanceUntil(DAY / 24, [2, 3]);
  expect(ana.clock.now() - toldAt).toBeGreaterThan(DAY - 10 * MINUTE);
});
