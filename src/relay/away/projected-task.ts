// A task as its caller should see it while the laptop is away: the copy, with the held letters applied.
import {
  withAttribution,
  CANCELED_TEXT,
  defaultContextId,
  systemMessage,
  submittedStatus,
} from '../../a2a/model/new-task.ts';
import type { IncomingSend } from '../../a2a/backend.ts';
import {
  isTerminal,
  type Message,
  STATES_BY_A2A_NAME,
  type Task,
  type TaskSnapshot,
  type TaskState,
  A2A_STATES,
} from '../../a2a/model/a2a-types.ts';
import type { TaskReplica } from '../../tunnel/task-replica.ts';

export interface PendingMessage {
  kind: 'message';
  at: number;
  operationId: string;
  contextId: string;
  /** Left out of the stored note when it is large. The letter has it all. */
  message?: Message;
}

export type PendingChange = PendingMessage | { kind: 'cancel'; at: number };

export type ProjectedTask = Omit<TaskReplica, 'format'>;

export const stateOf = (task: Task): TaskState => STATES_BY_A2A_NAME[task.status.state];

export function noteOf(
  { operationId, message, claimedAgentId }: IncomingSend,
  at: number,
  task?: Task,
): PendingMessage {
  const ids = task ?? { id: operationId, contextId: message.contextId ?? defaultContextId(operationId) };
  const { contextId } = ids;
  return {
    kind: 'message',
    at,
    operationId,
    contextId,
    message: withAttribution(message, ids, claimedAgentId),
  };
}

export function opened({ operationId: id, contextId, at, message }: PendingMessage): ProjectedTask {
  const status = submittedStatus({ id, contextId }, at);
  return { operationIds: [], task: { id, contextId, status, history: message ? [message] : [] } };
}

export function hasSeen({ task, operationIds }: ProjectedTask, operationId: string): boolean {
  return task.id === operationId || operationIds.includes(operationId);
}

/** What the laptop will make of the letter. */
export function applyPending(view: ProjectedTask, note: PendingChange): ProjectedTask {
  const { task, operationIds } = view;
  const state = stateOf(task);
  if (isTerminal(state)) return view;
  if (note.kind === 'cancel') {
    const message = systemMessage(task, 'canceled', CANCELED_TEXT);
    const status = { state: A2A_STATES.canceled, message, timestamp: new Date(note.at).toISOString() };
    return { operationIds, task: { ...task, status } };
  }
  if (hasSeen(view, note.operationId)) return view;
  const status = state === 'working' ? task.status : submittedStatus(task, note.at);
  const history = task.history && note.message ? [...task.history, note.message] : task.history;
  return { operationIds: [...operationIds, note.operationId], task: { ...task, status, history } };
}

export function viewOf(
  taskId: string,
  copy: ProjectedTask | null,
  notes: PendingChange[],
): ProjectedTask | null {
  const first = notes.find((note) => note.kind === 'message' && note.operationId === taskId);
  const base = copy ?? (first?.kind === 'message' ? opened(first) : null);
  return base && notes.reduce(applyPending, base);
}

export function snapshotOf(task: Task, historyLength?: number): TaskSnapshot {
  const history = historyLength === 0 ? undefined : task.history?.slice(-(historyLength ?? Infinity));
  return { id: task.id, state: stateOf(task), json: JSON.stringify({ ...task, history }) };
}
