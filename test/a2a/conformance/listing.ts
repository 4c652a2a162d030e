import { expect } from 'vitest';
import { MINUTE } from '../../../src/shared/clock.ts';
import type { Check } from './path.ts';
import { SDK_CLIENTS } from './sdk.ts';

const idsOf = ({ tasks = [] }: any): string[] => tasks.map((task: any) => task.id);

export function listingChecks(check: Check) {
  check('paging survives ties and deletions', ['list'], async (scene) => {
    const bo = await scene.contact();
    expect(await bo.result('ListTasks', undefined)).toEqual({
      tasks: [],
      nextPageToken: '',
      pageSize: 50,
      totalSize: 0,
    });
    const thaw = scene.inbox.clock.freeze();
    const sent = [];
    for (const text of 'abcde') sent.push((await bo.send(text)).id);
    for (const id of sent) await scene.answer(id, 'reply', 'Done.');
    thaw();

    const first = await bo.result('ListTasks', { pageSize: 2 });
    expect(first).toMatchObject({ pageSize: 2, totalSize: 5 });
    expect(first.tasks[0].status.timestamp).toBe(first.tasks[1].status.timestamp);
    await scene.owner('tasks.delete', { ids: [first.tasks[1].id] });
    await scene.advance(MINUTE);
    await expect.poll(async () => (await bo.result('ListTasks', {})).totalSize).toBe(4);
    const second = await bo.result('ListTasks', { pageSize: 2, pageToken: first.nextPageToken });
    const third = await bo.result('ListTasks', { pageSize: 2, pageToken: second.nextPageToken });
    expect([first, second, third].flatMap(idsOf)).toEqual(sent.toReversed());
    expect(third.nextPageToken).toBe('');
  });

  check('a time filter keeps its digits past the millisecond', ['list'], async (scene) => {
    const bo = await scene.contact();
    const { timestamp } = (await bo.send('Hello')).status;
    const countFrom = async (digits: string) =>
      (await bo.result('ListTasks', { statusTimestampAfter: timestamp.replace('Z', digits) })).totalSize;
    expect(await Promise.all(['Z', '000Z', '001Z', '000001+00:00'].map(countFrom))).toEqual([1, 1, 0, 0]);
  });

  check('artifacts are listed when asked for, even if there are none', ['list'], async (scene) => {
    const bo = await scene.contact();
    await bo.send('Hello');
    expect((await bo.result('ListTasks', {})).tasks[0]).not.toHaveProperty('artifacts');
    expect((await bo.result('ListTasks', { includeArtifacts: true })).tasks[0].artifacts).toEqual([]);
  });

  for (const name of ['JSON-RPC', 'REST'] as const)
    check(`${name} filters a contact's own tasks`, ['list'], async (scene) => {
      const bo = await scene.contact();
      const client = await SDK_CLIENTS[name](bo.address, bo.key);
      const list = (query: object) => client.list!(query);
      const lone = await bo.send('Lone');
      const [old, answered] = [
        await bo.send('Old', { contextId: 'a b' }),
        await bo.send('New', { contextId: 'a b' }),
      ];
      await (await scene.contact('cy')).send('Not for bo', { contextId: 'a b' });
      await scene.advance(MINUTE);
      await scene.answer(answered.id, 'reply', 'Done.');

      expect(idsOf(await list({}))).toEqual([answered.id, old.id, lone.id]);
      expect(await list({ contextId: 'a b' })).toMatchObject({ totalSize: 2 });
      expect(idsOf(await list({ contextId: lone.contextId }))).toEqual([lone.id]);
      expect(idsOf(await list({ contextId: 'a b', status: 'TASK_STATE_SUBMITTED' }))).toEqual([old.id]);
      const [plain] = (await list({ status: 'TASK_STATE_COMPLETED' })).tasks;
      expect(plain.artifacts).toBeUndefined();
      const full = await list({
        statusTimestampAfter: plain.status.timestamp,
        includeArtifacts: true,
        historyLength: 1,
      });
      expect(full.tasks).toMatchObject([
        { id: answered.id, artifacts: [{}], history: [{ role: 'ROLE_AGENT' }] },
      ]);

      for (const bad of [{ pageSize: 101 }, { pageToken: 'nonsense' }, { statusTimestampAfter: 'today' }])
        await expect(list(bad)).rejects.toThrow(Object.keys(bad)[0]);
    });
}
