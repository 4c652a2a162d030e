import { isTerminalOrInterrupted } from '../a2a/model/a2a-types.ts';
import type { TaskSummary } from './tasks.ts';

/** The owner has asked a question or sent a task, and it is the other side's turn. Reports of progress are no answer. */
export function awaitsAnswer({ direction, state }: Pick<TaskSummary, 'direction' | 'state'>): boolean {
  return direction === 'outgoing' ? !isTerminalOrInterrupted(state) : state === 'input-required';
}
