import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { IntrayError } from '../../src/shared/errors.ts';
import { folder } from '../../src/contract/tasks.ts';
import { HOUR } from '../../src/shared/clock.ts';
import { startTestService } from '../support/service.ts';

test('after any triage, each count matches its list, and pages hold each task once, newest first', async () => {
  const { call, clock, contact, stranger } = await startTestService();
  const anonymous = await stranger();
  await call('agents.create', { slug: 'work' });
  const bo = await contact('bo');
  const callers = [bo, await contact('cy', { agent: 'work' }), anonymous];
  const ids: string[] = [];
  // Many tasks then share one timestamp.
  clock.freeze();
  const actions = {
    send: async (_, pick) => void ids.push((await callers[pick % 3].send('Hello')).id),
    tick: async () => clock.advance(1),
    reply: (id) => call('tasks.answer', { id, kind: 'reply', text: 'Yes' }),
    ask: (id) => call('tasks.answer', { id, kind: 'ask', text: 'Which?' }),
    decline: (id) => call('tasks.decline', { ids: [id] }),
    approve: (id) => call('requests.approve', { ids: [id] }),
    quarantine: (id) => call('requests.quarantine', { ids: [id] }),
    snooze: (id) => call('tasks.snooze', { ids: [id], until: clock.now() + HOUR }),
    delete: (id) => call('tasks.delete', { ids: [id] }),
  };

  async function listed(input) {
    const tasks = [];
    let cursor;
    do {
      const page = await call('tasks.list', { ...input, cursor, limit: 7 });
      tasks.push(...page.items);
      cursor = page.next ?? undefined;
    } while (cursor);
    return tasks;
  }

  const step = fc.tuple(fc.constantFrom('send', 'send', 'send', ...Object.keys(actions)), fc.nat());
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 40 }), async (steps) => {
      for (const [name, pick] of steps)
        await actions[name](ids[pick % ids.length] ?? 'none', pick).catch((error) =>
          expect(error instanceof IntrayError && error.code).toMatch(/task_not_found|unsupported_operation/),
        );
      for (const scope of [{}, { agent: 'work' }, { contact: bo.contactId }]) {
        const counts = await call('tasks.counts', scope);
        for (const name of folder.options) {
          const tasks = await listed({ ...scope, folder: name });
          expect([tasks.length, new Set(tasks.map(({ id }) => id)).size]).toEqual([
            counts[name],
            counts[name],
          ]);
          expect(tasks).toEqual(tasks.toSorted((a, b) => b.updatedAt - a.updatedAt));
        }
        expect(counts.all).toBe(counts.inbox + counts.requests + counts.done);
      }
    }),
    { seed: 11, numRuns: 10, endOnFailure: true },
  );
  expect((await call('tasks.counts', {})).all).toBeGreaterThan(30);
});

test('a cursor that no page gave is refused by name', async () => {
  const { call } = await startTestService();
  await expect(call('tasks.list', { cursor: 'nonsense' })).rejects.toThrow(/cursor is not one/);
});

test("a caller's list counts what changed since any moment", async () => {
  const { clock, contact } = await startTestService();
  const bo = await contact();
  clock.freeze();
  const start = clock.now();
  for (let hour = 0; hour < 6; hour++, clock.advance(HOUR)) await bo.send('Hello');
  for (let hour = 0; hour <= 6; hour++) {
    const page = await bo.result('ListTasks', {
      statusTimestampAfter: new Date(start + hour * HOUR).toISOString(),
    });
    expect([page.totalSize, page.tasks.length]).toEqual([6 - hour, 6 - hour]);
  }
});
