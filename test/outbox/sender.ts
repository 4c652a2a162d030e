import { expect } from 'vitest';
import type { Input } from '../../src/contract/api.ts';
import type { OutboundStatus } from '../../src/contract/outbound.ts';
import type { TaskState } from '../../src/a2a/model/a2a-types.ts';
import { eventually, startTestService } from '../support/service.ts';

/** An Intray, with what its owner does about the tasks that they send. */
export async function startSender(options: Parameters<typeof startTestService>[0] = {}) {
  const ana = await startTestService(options);
  const get = (id: string) => ana.call('tasks.get', { id });
  return Object.assign(ana, {
    get,
    send: async (address: string, fields: Partial<Input<'outbound.send'>> = {}) =>
      (await ana.call('outbound.send', { address, text: 'Will it rain?', ...fields })).id,
    /** The task, once it is in this state. */
    reaches: (id: string, state: TaskState) =>
      eventually(async () => {
        const task = await get(id);
        expect(task.state).toBe(state);
        return task;
      }),
    /** The outbox's status of the task, once it has these fields. */
    shows: (id: string, fields: Partial<Record<keyof OutboundStatus, unknown>>) =>
      eventually(async () => {
        const status = await ana.call('outbound.status', { id });
        expect(status).toMatchObject(fields);
        return status;
      }),
    /** Each entry as `who: words`. */
    thread: async (id: string) => (await get(id)).entries.map(({ from, body }) => `${from}: ${body}`),
    async files(id: string) {
      const parts = (await get(id)).entries.flatMap((entry) => (entry.from === 'them' ? entry.parts : []));
      return Promise.all(
        parts.flatMap((part) => ('file' in part ? [ana.call('files.read', { id, file: part.file })] : [])),
      );
    },
  });
}
