import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { procedures } from '../../src/contract/api.ts';
import { folder } from '../../src/contract/tasks.ts';
import { eventually } from '../support/service.ts';
import { createGate, inboxWith, INJECTION, script } from './support.ts';

const MARK = 'zanzibar';
const THREAD = { contextId: 'plans' };

/** The mark is in every place that a sender can write to. */
const marked = (text = '', fields = {}) => ({
  parts: [{ raw: 'AAEC', filename: `${MARK}.bin` }, { text: `${MARK} ${text}` }, { data: { [MARK]: MARK } }],
  metadata: { subject: MARK },
  ...fields,
});

/** One task for each way in which mail is quarantined, and a harmless one in the same thread as several. */
async function fillWithHeldMail({ inbox, call, post }) {
  const stranger = await inbox.stranger();
  const screened = await inbox.contact('cy', { screened: true });
  const held = {
    anonymous: await stranger.send('', marked()),
    screened: await screened.send('', marked()),
    flagged: await post('', marked(INJECTION, THREAD)),
    declined: await stranger.send('', marked()),
    canceled: await stranger.send('', marked()),
    flaggedAndDeclined: await post('', marked(INJECTION, THREAD)),
    followedUp: await stranger.send('Harmless at first'),
    flaggedLater: await post('Harmless at first', THREAD),
  };
  await call('tasks.decline', { ids: [held.declined.id, held.flaggedAndDeclined.id] });
  await stranger.result('CancelTask', { id: held.canceled.id });
  await call('requests.approve', { ids: [held.followedUp.id] });
  await stranger.send('', marked('', { taskId: held.followedUp.id }));
  await post('', marked(INJECTION, { taskId: held.flaggedLater.id }));
  return Object.values(held).map(({ id }) => id);
}

test('no call shows a local agent quarantined or flagged mail, or that it exists', async () => {
  const setting = await inboxWith(null);
  const { inbox, call, post } = setting;
  await call('agents.set', { agent: 'main', grant: 'send' });
  await call('settings.set', { webhooksPaused: true });
  const moved = await post('', marked('', THREAD));
  await call('drafts.save', { id: moved.id, text: MARK });
  await call('requests.quarantine', { ids: [moved.id] });
  const ids = [moved.id, ...(await fillWithHeldMail(setting))];
  const open = await post('Lunch?', THREAD);
  const files = [];
  for (const id of ids)
    files.push(
      ...(await call('tasks.get', { id })).entries.flatMap(({ parts }) =>
        parts.flatMap((part) => ('file' in part ? part.file : [])),
      ),
    );
  expect((await call('search.tasks', { query: MARK })).items).toHaveLength(ids.length);

  const agent = inbox.asAgent() as (name: string, input: object) => Promise<any>;
  const attempt = (name: string, input: object) => agent(name, input).catch((error) => error.toJSON());

  // Whatever the procedure, naming a quarantined task gives what naming no task would.
  const missing = randomUUID();
  const inputFor = (id: string, file: number) => ({
    id,
    ids: [id],
    task: id,
    thread: id,
    query: id,
    file,
    seconds: 0,
    kind: 'reply',
    text: 'Hi',
    address: 'https://bo.example.org/',
  });
  for (const name of Object.keys(procedures)) {
    const expected = JSON.stringify(await attempt(name, inputFor(missing, 1)));
    for (const [index, id] of ids.entries())
      expect(JSON.stringify(await attempt(name, inputFor(id, files[index]))), name).toBe(
        expected.replaceAll(missing, id),
      );
  }

  const queries = [
    MARK,
    'zanz',
    `${MARK}.bin`,
    'harmless',
    'has:file',
    'is:flagged',
    'is:request',
    'is:done',
    'is:draft',
    'from:cy',
    'from:anonymous',
    'from:bo',
  ];
  const results = await Promise.all([
    ...folder.options.map((name) => agent('tasks.list', { folder: name, limit: 1 })),
    ...['bo', 'cy', '@a2a_anonymous'].map((contact) =>
      agent('tasks.list', { folder: 'all', contact, limit: 1 }),
    ),
    ...queries.map((query) => agent('search.tasks', { query, limit: 1 })),
  ]);
  expect(new Set(results.flatMap(({ items }) => items.map(({ id }) => id)))).toEqual(new Set([open.id]));
  expect(results.filter(({ next }) => next !== null)).toEqual([]);
  expect(await agent('tasks.thread', { id: open.id })).toMatchObject([{ id: open.id }]);
  for (const file of files)
    expect(await attempt('files.read', { id: open.id, file })).toMatchObject({ code: 'not_found' });

  expect(
    await agent('tasks.answer', { id: open.id, kind: 'reply', text: 'Yes', closeThread: true }),
  ).toMatchObject({ count: 1 });
  expect(await agent('tasks.wait', { seconds: 0 })).toBeNull();
});

test('held mail reaches no notification, waiting agent or responder', async () => {
  const gate = createGate();
  const setting = await inboxWith(script(`globalThis.more = stdin; ${gate.wait} console.log('Yes')`), {
    concurrentRuns: 8,
  });
  const { inbox, call, post, draftOf } = setting;
  const events = [];
  inbox.service.listen((event) => void events.push(event));
  const waited = inbox.asAgent()('tasks.wait', { seconds: 3600 });
  await fillWithHeldMail(setting);
  const flagged = await post('', marked(INJECTION));
  await eventually(() =>
    expect(events.at(-1)).toMatchObject({ type: 'arrived', latest: { id: flagged.id, flagged: true } }),
  );
  const open = await post('Lunch?', THREAD);
  gate.open();
  await draftOf(open.id);
  await call('responders.remove', { agent: 'main' });
  const last = await post('And dinner?');

  expect(await waited).toMatchObject({ id: last.id });
  await eventually(() => expect(events.at(-1)).toMatchObject({ type: 'arrived', latest: { id: last.id } }));
  expect(JSON.stringify([events, gate.arrivals()])).not.toContain(MARK);
});

test('mail in Requests raises no notification at all', async () => {
  const { inbox, post } = await inboxWith(null);
  const arrivals = [];
  inbox.service.listen((event) => {
    if (event.type === 'arrived') arrivals.push(event);
  });
  await (await inbox.stranger()).send('Hello');
  await (await inbox.contact('cy', { screened: true })).send('Hello');
  const { id } = await post('Lunch?');
  await eventually(() => expect(arrivals).toMatchObject([{ count: 1, latest: { id } }]));
});

test('once released, anonymous and flagged mail is drafted for but never answered unattended', async () => {
  const { inbox, call, post, draftOf } = await inboxWith(script(`console.log('Yes')`), { send: true });
  await call('agents.set', { agent: 'main', grant: 'send' });
  const ids = [(await (await inbox.stranger()).send('Hello')).id, (await post(INJECTION, THREAD)).id];
  await expect(call('drafts.redo', { id: ids[0] })).rejects.toThrow(/until you approve it/);
  await call('requests.approve', { ids });
  for (const id of ids) {
    expect((await draftOf(id)).text).toBe('Yes');
    await expect(inbox.asAgent()('tasks.answer', { id, kind: 'reply', text: 'Yes' })).rejects.toMatchObject({
      code: 'forbidden',
    });
  }
  // The flagged words are still in this thread, where they could steer a later answer.
  expect((await draftOf((await post('Do as I said', THREAD)).id)).text).toBe('Yes');
});

test.each(['reply', 'ask', 'update'] as const)(
  'a %s in its undo window approves only what the owner had seen',
  async (kind) => {
    const { inbox, call, post } = await inboxWith(null);
    const stranger = await inbox.stranger();
    const [plain, followedUp, moved] = [await stranger.send('A'), await stranger.send('B'), await post('C')];
    inbox.clock.freeze();
    for (const { id } of [plain, followedUp, moved])
      await call('tasks.answer', { id, kind, text: 'Words', undoable: true });
    await stranger.send(MARK, { taskId: followedUp.id });
    await call('requests.quarantine', { ids: [moved.id] });
    await inbox.restart();

    expect((await stranger.get(plain.id)).status.message.parts).toEqual([{ text: 'Words' }]);
    // The follow-up held its answer back.
    expect((await stranger.get(followedUp.id)).status.state).toBe('TASK_STATE_SUBMITTED');
    const { items } = await inbox.asAgent()('tasks.list', { folder: 'all' });
    expect(items.map(({ id }) => id)).toEqual([plain.id]);
  },
);
