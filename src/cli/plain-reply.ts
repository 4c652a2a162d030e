import type { CallApi } from '../contract/api.ts';
import { openDecisionOf, PLAIN_REPLY_WARNING } from '../contract/task-decisions.ts';
import { confirm } from './confirm.ts';

/** Whoever gives --data has written a shape of their own, and needs no warning. */
export async function warnOfPlainReply(
  call: CallApi,
  id: string,
  { data }: { data?: string },
): Promise<void> {
  const task = data === undefined ? await call('tasks.get', { id }) : undefined;
  // A local request either takes words or refuses them.
  if (task && !task.local && openDecisionOf(task))
    await confirm(`${PLAIN_REPLY_WARNING} \`intray decide\` answers in that shape.`, {
      withNoTerminal: 'warn',
    });
}
