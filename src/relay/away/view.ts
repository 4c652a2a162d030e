// A task as its caller should see it while the laptop is away: the copy, with the held letters applied.
import { attributed, CANCELED_TEXT, mirrorId, notice, submittedStatus } from '../../contract/new-task.ts';
import type { Send } from '../../a2a/backend.ts';
import {
  isFinished,
  type Message,
  STATES_BY_WIRE,
  type Task,
  type TaskSnapshot,
  type TaskState,
  WIRE_STATES,
} from '../../contract/wire.ts';
import type { Copy } from '../../tunnel/copies.ts';

export interface MessageNote {
  kind: 'message';
  at: number;
  operationId: string;
  contextId: string;
  /** Left out of the stored note when it is large. The letter has it all. */
  message?: Message;
}

export type Note = MessageNote | { kind: 'cancel'; at: number };

export type View = Omit<Copy, 'format'>;

export const stateOf = (task: Task): TaskState => STATES_BY_WIRE[task.status.state];

export function noteOf({ operationId, message, claimedAgentId }: Send, at: number, task?: Task): MessageNote {
  const ids = task ?? { id: operationId, contextId: message.contextId ?? mirrorId(operationId) };
  const { contextId } = ids;
  return { kind: 'message', at, operationId, contextId, message: attributed(message, ids, claimedAgentId) };
}

export function opened({ operationId: id, contextId, at, message }: MessageNote): View {
  const status = submittedStatus({ id, contextId }, at);
  return { operationIds: [], task: { id, contextId, status, history: message ? [message] : [] } };
}

export function hasSeen({ task, operationIds }: View, operationId: string): boolean {
  return task.id === operationId || operationIds.includes(operationId);
}

/** What the laptop will make of the letter. */
export function applied(view: View, note: Note): View {
  const { task, operationIds } = view;
  const state = stateOf(task);
  if (isFinished(state)) return view;
  if (note.kind === 'cancel') {
    const message = notice(task, 'canceled', CANCELED_TEXT);
    const status = { state: WIRE_STATES.canceled, message, timestamp: new Date(note.at).toISOString() };
    return { operationIds, task: { ...task, status } };
  }
  if (hasSeen(view, note.operationId)) return view;
  const status = state === 'working' ? task.status : submittedStatus(task, note.at);
  const history = task.history && note.message ? [...task.history, note.message] : task.history;
  return { operationIds: [...operationIds, note.operationId], task: { ...task, status, history } };
}

export function viewOf(taskId: string, copy: View | null, notes: Note[]): View | null {
  const first = notes.find((note) => note.kind === 'message' && note.operationId === taskId);
  const base = copy ?? (first?.kind === 'message' ? opened(first) : null);
  return base && notes.reduce(applied, base);
}

export function snapshotOf(task: Task, historyLength?: number): TaskSnapshot {
  const history = historyLength === 0 ? undefined : task.history?.slice(-(historyLength ?? Infinity));
  return { id: task.id, state: stateOf(task), json: JSON.stringify({ ...task, history }) };
}
