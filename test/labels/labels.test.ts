import { expect, test } from 'vitest';
import { INJECTION } from '../agents/support.ts';
import { send, subjects } from '../search/support.ts';
import { startTestService } from '../support/service.ts';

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
