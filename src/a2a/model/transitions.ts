// How a task's state changes. The laptop, the relay and the outbox all follow these rules.
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { isTerminal, type Message, type TaskState } from './a2a-types.ts';
import type { TaskIds } from './new-task.ts';

const STATE_AFTER = {
  // The owner or a local agent answers.
  reply: 'completed',
  ask: 'input-required',
  update: 'working',
  decline: 'rejected',
  // The sender acts. A screened follow-up needs the owner's approval, so work on the task stops.
  cancel: 'canceled',
  'follow-up': 'submitted',
  'screened-follow-up': 'submitted',
} as const satisfies Record<string, TaskState>;

/** `reported` is the state that a remote agent gives for a task which the owner sent to it. */
export type TaskEvent = keyof typeof STATE_AFTER | { reported: TaskState };

/** A terminal state never changes, and an ordinary follow-up does not interrupt work. */
export function nextState(state: TaskState, event: TaskEvent): TaskState {
  if (isTerminal(state) || (state === 'working' && event === 'follow-up')) return state;
  return typeof event === 'string' ? STATE_AFTER[event] : event.reported;
}

type TaskHead = TaskIds & { state: TaskState };

/** `size` is what the task would hold with the message, as far as that is known. */
export function checkFollowUp(
  { id, contextId, state }: TaskHead,
  message: Message,
  size: { messages: number; bytes: number },
): void {
  if (message.contextId !== undefined && message.contextId !== contextId)
    throw new IntrayError(
      'invalid_params',
      `message.contextId is not the context of task ${id}. Leave it out, and it is inherited.`,
      { field: 'message.contextId' },
    );
  if (isTerminal(state))
    throw new IntrayError(
      'unsupported_operation',
      `Task ${id} is already ${state}. To carry on in its thread, send a new message with its contextId and no taskId.`,
    );
  if (size.messages > LIMITS.messagesPerTask || size.bytes > LIMITS.taskBytes)
    throw new IntrayError(
      'too_large',
      `A task holds at most ${LIMITS.messagesPerTask} messages or ${formatBytes(LIMITS.taskBytes)}. Start a new one in the same context.`,
    );
}

/** Canceling a canceled task succeeds, so that a retry is safe. */
export function checkCancel({ id, state }: TaskHead): void {
  if (isTerminal(state) && state !== 'canceled')
    throw new IntrayError('task_not_cancelable', `Task ${id} is already ${state}, so it cannot be canceled.`);
}
