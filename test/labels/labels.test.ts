import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../agents/mcp-client.ts';
import { INJECTION } from '../agents/support.ts';
import { send, subjects } from '../search/support.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { eventually, scratchFolder, startTestService } from '../support/service.ts';

async function inboxOf(...texts: string[]) {
  const inbox = await startTestService();
  const bo = await inbox.contact();
  const ids: string[] = [];
  for (const text of texts) ids.push(await send(bo, text));
  const labelsOf = async (id: string) => (await inbox.call('tasks.get', { id })).labels;
  return { inbox, call: inbox.call, bo, ids, labelsOf };
}

test('a label is the same however it is typed, is found by search, and can be undone', async () => {
  const { call, ids, labelsOf } = await inboxOf('one', 'two', 'three');
  await call('tasks.label', { ids: [ids[0]], add: [' Café  Bills ', '会议'] });
  const { undo, count } = await call('tasks.label', { ids: ids.slice(0, 2), add: ['CAFE bills'] });
  expect(count).toBe(1);
  expect(await labelsOf(ids[1])).toEqual(['Café Bills']);
  expect(await subjects(call, 'LABEL:“cafe bills”')).toEqual(['two', 'one']);
  expect(await subjects(call, 'label:"cafe bills" label:会议')).toEqual(['one']);
  expect(await subjects(call, 'label:"cafe bills" tw')).toEqual(['two']);
  expect(await subjects(call, 'label:cafe')).toEqual([]);

  await call('undo.apply', { token: undo });
  expect(await Promise.all(ids.map(labelsOf))).toEqual([['Café Bills', '会议'], [], []]);
  const removal = await call('tasks.label', { ids, remove: ['cafe bills'] });
  await call('undo.apply', { token: removal.undo });
  expect(await Promise.all(ids.map(labelsOf))).toEqual([['Café Bills', '会议'], [], []]);

  for (const [name, cause] of [
    [' \u200B', 'needs a name'],
    ['a"b', 'double quotes'],
    ['a\u001B[2J', 'control characters'],
    ['x'.repeat(41), '40 characters'],
  ])
    await expect(call('tasks.label', { ids, add: [name] })).rejects.toThrow(cause);
  await expect(call('tasks.label', { ids, add: ['a'], remove: ['A'] })).rejects.toThrow('both');
});

test('priority is found by search, and its undo yields to a later choice', async () => {
  const { call, ids } = await inboxOf('one', 'two', 'three');
  const { undo } = await call('tasks.prioritize', { ids: ids.slice(0, 2), priority: ' High' });
  await call('tasks.prioritize', { ids: [ids[1]], priority: 'low' });
  expect(await subjects(call, 'priority:high')).toEqual(['one']);
  await call('undo.apply', { token: undo });
  expect(await subjects(call, 'priority:normal')).toEqual(['three', 'one']);
  expect(await subjects(call, 'priority:low')).toEqual(['two']);
  expect((await call('search.tasks', { query: 'priority:top' })).problem).toContain('high, normal or low');
});

test('a local agent changes nothing if it names a task that it may not see', async () => {
  const { inbox, call, ids, labelsOf } = await inboxOf('one', INJECTION);
  const asAgent = inbox.asAgent();
  const missing = { code: 'task_not_found' };
  await expect(asAgent('tasks.label', { ids, add: ['x'] })).rejects.toMatchObject(missing);
  await expect(asAgent('tasks.prioritize', { ids, priority: 'low' })).rejects.toMatchObject(missing);
  expect(await labelsOf(ids[0])).toEqual([]);
  await call('tasks.label', { ids, add: ['x'] });
  expect(await subjects(asAgent, 'label:x')).toEqual(['one']);
});

/** The subjects of a whole list, read two at a time. */
async function listed(call, input) {
  const all = [];
  let cursor;
  do {
    const { items, next } = await call('tasks.list', { ...input, cursor, limit: 2 });
    all.push(...items.map(({ subject }) => subject));
    cursor = next ?? undefined;
  } while (cursor);
  return all.join('');
}

test("high priority comes first in the Inbox, and a label's list and counts follow its tasks", async () => {
  const { inbox, call, bo, ids } = await inboxOf(...Array.from('abcdefg'));
  const [a, b, c, d, e, f] = ids;
  const counts = async () =>
    (await call('labels.list', {})).map(({ name, tasks, waiting }) => [name, tasks, waiting]);
  await call('tasks.label', { ids: [a, b, d, f], add: ['Work'] });
  await call('tasks.prioritize', { ids: [a, c, d], priority: 'high' });
  await call('tasks.prioritize', { ids: [f], priority: 'low' });
  for (const contact of [undefined, 'bo']) {
    expect(await listed(call, { contact })).toBe('dcagfeb');
    expect(await listed(call, { contact, folder: 'all' })).toBe('gfedcba');
    expect(await listed(call, { contact, label: ' WORK' })).toBe('dafb');
    expect(await listed(call, { contact, label: 'other' })).toBe('');
  }
  const few = await send(await inbox.contact('cy'), 'h');
  await call('tasks.label', { ids: [few], add: ['Work'] });
  expect(await listed(call, { contact: 'cy', label: 'work' })).toBe('h');
  expect(await listed(call, { contact: 'bo', label: 'work' })).toBe('dafb');
  await call('tasks.delete', { ids: [few] });
  expect((await bo.result('ListTasks', {})).tasks.map(({ id }) => id)).toEqual(ids.toReversed());

  inbox.clock.advance(1000);
  await send(bo, 'more', { taskId: b });
  await call('tasks.answer', { id: d, kind: 'reply', text: 'Done', undoable: true });
  expect(await counts()).toEqual([['Work', 4, 3]]);
  await call('requests.quarantine', { ids: [f] });
  await inbox.restart();
  expect(await counts()).toEqual([['Work', 4, 2]]);
  expect(await listed(call, { label: 'work' })).toBe('ab');
  expect(await listed(call, { label: 'work', folder: 'all' })).toBe('dbfa');
  expect(await listed(inbox.asAgent(), { label: 'work', folder: 'all' })).toBe('dba');
  await inbox.asAgent()('drafts.save', { id: a, text: 'Yes' });
  await inbox.asAgent()('drafts.save', { id: e, text: 'Yes' });
  expect(await listed(call, { label: 'work', folder: 'drafts' })).toBe('a');

  await call('tasks.delete', { ids: [a, d] });
  expect(await counts()).toEqual([['Work', 2, 1]]);
  await call('tasks.delete', { ids: [b, f] });
  expect(await counts()).toEqual([]);
});

test('a caller neither sets nor sees a label or a priority, and exports have both', async () => {
  const { call, bo } = await inboxOf();
  const wish = { priority: 'high', labels: ['mine'] };
  const id = await send(bo, 'one', { metadata: { ...wish, intray: wish } });
  expect(await call('tasks.get', { id })).toMatchObject({ priority: 'normal', labels: [] });
  const before = await bo.get(id);
  await call('tasks.label', { ids: [id], add: ['<b>'] });
  await call('tasks.prioritize', { ids: [id], priority: 'low' });
  expect(await bo.get(id)).toEqual(before);

  const path = join(scratchFolder(), 'tasks.jsonl');
  await call('export.all', { path });
  expect(JSON.parse(readFileSync(path, 'utf8')).metadata.intray).toMatchObject({
    labels: ['<b>'],
    priority: 'low',
  });
  expect((await call('export.thread', { id })).markdown).toContain('- Labels: \\<b\\>\n- Priority: low');
});

test('a message in a task of low priority raises no notification, and hides no other', async () => {
  const { inbox, call, bo, ids } = await inboxOf('quiet', 'loud');
  await call('tasks.prioritize', { ids: [ids[0]], priority: 'low' });
  const arrived = [];
  inbox.service.listen(
    (event) => void (event.type === 'arrived' && arrived.push([event.count, event.latest.subject])),
  );
  for (const taskId of [ids[0], ids[1], ids[0]]) await send(bo, 'more', { taskId });
  inbox.clock.advance(2000);
  await eventually(() => expect(arrived).toEqual([[1, 'loud']]));
});

test('a saved search is checked, counted up to a cap, and follows a renamed label', async () => {
  const { call, bo, ids } = await inboxOf('one');
  const many = await Promise.all(Array.from({ length: 99 }, () => send(bo, 'many')));
  await call('tasks.label', { ids: [...ids, ...many], add: ['Café'] });
  await call('tasks.label', { ids, add: ['taken'] });
  const all = await call('searches.save', { name: 'All', query: 'Label:cafe' });
  const some = await call('searches.save', { name: 'Many', query: 'many' });
  expect(await call('searches.save', { name: 'Many', query: 'many' })).toEqual(some);
  await expect(call('searches.save', { name: 'many', query: 'x' })).rejects.toThrow('already');
  await expect(call('searches.save', { name: 'x', query: 'is:sideways' })).rejects.toThrow('After is:');
  await expect(call('searches.save', { name: 'x', query: ' ( ' })).rejects.toThrow('Give some words');

  await expect(call('labels.rename', { name: 'cafe', to: 'Taken' })).rejects.toThrow('already');
  await call('labels.rename', { name: 'cafe', to: 'To read' });
  expect(await call('searches.list', {})).toEqual([{ ...all, query: 'label:"To read"' }, some]);
  expect(await call('searches.counts', {})).toEqual({
    [all.id]: { count: 99, isCapped: true },
    [some.id]: { count: 99, isCapped: false },
  });
  expect(await call('labels.delete', { name: 'to read' })).toEqual({
    name: 'To read',
    count: 100,
    rules: [],
  });
  expect((await call('searches.counts', {}))[all.id]).toEqual({ count: 0, isCapped: false });
});

test('the command line and an MCP host label tasks and set their priority', async () => {
  const { inbox, call, ids } = await inboxOf('urgent', 'usual');
  const { run } = await connect(call);
  expect(await run('organize_task', { id: ids[0], add_labels: ['bills'], priority: 'High' })).toMatchObject({
    labels: ['bills'],
    priority: 'high',
  });
  expect((await run('list_tasks', { label: 'bills' })).tasks).toMatchObject([
    { labels: ['bills'], priority: 'high' },
  ]);

  expect(await cliJson(inbox.home, 'label', ...ids, '--add', 'Later')).toMatchObject({ count: 2 });
  await cliJson(inbox.home, 'priority', 'LOW', ids[1]);
  expect((await runCli(inbox.home, ['list', '--label', 'later'])).stdout).toMatch(
    /high priority +bo +bills, Later +urgent\n.*low priority +bo +Later +usual/,
  );
  await cliJson(inbox.home, 'searches', 'save', 'Urgent', 'priority:high', 'label:bills');
  expect(await cliJson(inbox.home, 'searches', 'list')).toMatchObject([{ name: 'Urgent', count: 1 }]);
  expect(await cliJson(inbox.home, 'searches', 'delete', 'urgent')).toMatchObject({ name: 'Urgent' });
});

test('rules follow a renamed label', async () => {
  const { call, bo, labelsOf } = await inboxOf();
  await call('rules.add', { match: 'invoice', labels: ['bills'] });
  await call('rules.add', { match: 'label:bills', priority: 'high' });
  const first = await send(bo, 'invoice');
  await call('labels.rename', { name: 'Bills', to: 'To pay' });
  const id = await send(bo, 'invoice');
  expect(await labelsOf(first)).toEqual(['To pay']);
  expect(await call('tasks.get', { id })).toMatchObject({ labels: ['To pay'], priority: 'high' });
  expect(await call('labels.list', {})).toMatchObject([{ name: 'To pay', tasks: 2, waiting: 2 }]);
});

test('a label that only a rule names can be renamed, and deleting one names the rule that brings it back', async () => {
  const { call, bo, labelsOf, inbox } = await inboxOf();
  await call('rules.add', { match: 'invoice', labels: ['bills'] });
  await call('labels.rename', { name: 'bills', to: 'Bo’s' });
  expect(await labelsOf(await send(bo, 'invoice'))).toEqual(['Bo’s']);
  expect((await runCli(inbox.home, ['labels', 'delete', "bo's"])).stdout).toBe(
    'Took Bo’s off 1 task.\nThe rule “invoice” still adds it to new tasks.\n',
  );
  await expect(call('labels.rename', { name: 'none', to: 'any' })).rejects.toThrow('no label');
});

test('the command names a bad value as its user typed it', async () => {
  const { inbox, ids } = await inboxOf('one');
  expect((await runCli(inbox.home, ['label', ids[0], '--add', ' '])).stderr).toMatch(/^--add: /);
  expect((await runCli(inbox.home, ['settings', 'set', 'quiet-hours', 'night'])).stderr).toMatch(
    /^quiet-hours: /,
  );
});
