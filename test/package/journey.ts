import { expect } from 'vitest';
import { callerAt } from '../support/service.ts';

/** A caller's task is answered with `intray`, which runs an installed command and gives its JSON. */
export async function completeATask(intray: (...args: string[]) => Promise<any>): Promise<void> {
  const { address, key } = await intray('keys', 'create', 'bo');
  const caller = callerAt(address, key);
  const { id } = await caller.send('Does Thursday suit you?');
  expect(await intray('list')).toMatchObject([{ id }]);
  await intray('reply', id, '--text', 'Thursday is good.');
  expect(await caller.get(id)).toMatchObject({
    status: { state: 'TASK_STATE_COMPLETED' },
    artifacts: [{ parts: [{ text: 'Thursday is good.' }] }],
  });
  expect(await intray('doctor')).toContainEqual(expect.objectContaining({ name: 'Database', ok: true }));
}
