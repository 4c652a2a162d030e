// What a caller may do with a task that exists. The laptop and the relay judge it alike.
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { isTerminal, type Message, type TaskState } from './a2a-types.ts';

interface Standing {
  id: string;
  contextId: string;
  state: TaskState;
}

/** `size` is what the task would hold with the message, as far as that is known. */
export function checkFollowUp(
  { id, contextId, state }: Standing,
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

/** A cancel can be repeated. */
export function checkCancel({ id, state }: Standing): void {
  if (isTerminal(state) && state !== 'canceled')
    throw new IntrayError('task_not_cancelable', `Task ${id} is already ${state}, so it cannot be canceled.`);
}
