// What the laptop and the relay must agree on to give the same answer about a task that has just arrived.
import { IntrayError } from '../../shared/errors.ts';
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { type Message, type TaskStatus, A2A_STATES } from './a2a-types.ts';
import { shareOf } from './strangers.ts';

const reversed = (text: string): string => text.split('').toReversed().join('');

/**
 * The context of a task whose caller named none. Applying this to the context id gives the
 * task id back, so lookups by context use the index on task ids, and intake need not write a second index.
 */
export function defaultContextId(uuid: string): string {
  return reversed(uuid.slice(0, 8)) + uuid.slice(8, 24) + reversed(uuid.slice(24));
}

export interface TaskIds {
  id: string;
  contextId: string;
}

/** A status message in Intray's own words. */
export function systemMessage({ id, contextId }: TaskIds, name: string, text: string): Message {
  return { messageId: `${id}-${name}`, contextId, taskId: id, role: 'ROLE_AGENT', parts: [{ text }] };
}

export function submittedStatus(task: TaskIds, at: number): TaskStatus {
  const text =
    'Delivered, but nobody has answered yet: this is an automatic receipt, not the reply. ' +
    `To collect the reply later, call GetTask (tasks/get in A2A 0.3) with id ${task.id}, subscribe to the task, or add a webhook.`;
  return {
    state: A2A_STATES.submitted,
    message: systemMessage(task, 'submitted', text),
    timestamp: new Date(at).toISOString(),
  };
}

export function requestsFull(whose: 'sender' | 'source' = 'sender'): IntrayError {
  const part = (limit: number): number => (whose === 'source' ? shareOf(limit) : limit);
  const [tasks, bytes] = [part(LIMITS.pendingRequests), part(LIMITS.pendingRequestBytes)];
  const from = whose === 'source' ? ' from one network address' : '';
  return new IntrayError(
    'quota_exceeded',
    `Too much is waiting for the owner's approval: the limit is ${tasks} requests or ${formatBytes(bytes)}${from}. Try again later.`,
    { retryAfterSeconds: 600, refusal: 'requests_full' },
  );
}

export const CANCELED_TEXT = 'This task was canceled by its sender and will get no reply.';

/** A caller's message as history keeps it: with its task's ids and the attribution record. */
export function withAttribution(
  message: Message,
  task: TaskIds,
  claimedAgentId: string | undefined,
): Message {
  const a2a = { taskId: task.id, ...(claimedAgentId !== undefined && { callerAgentId: claimedAgentId }) };
  return {
    ...message,
    contextId: task.contextId,
    taskId: task.id,
    metadata: { ...message.metadata, a2a, a2a_message_id: message.messageId },
  };
}
