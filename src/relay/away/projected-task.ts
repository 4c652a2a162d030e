// A task as its caller should see it while the laptop is away: its replica, with the held requests applied.
import {
  withAttribution,
  CANCELED_TEXT,
  defaultContextId,
  systemMessage,
  submittedStatus,
} from '../../a2a/model/new-task.ts';
import { nextState } from '../../a2a/model/transitions.ts';
import type { IncomingSend, RequestContext } from '../../a2a/backend.ts';
import {
  isTerminal,
  type Message,
  type WirePart,
  PARTIAL_HISTORY,
  type Task,
  type TaskSnapshot,
  A2A_STATES,
  stateOf,
} from '../../a2a/model/a2a-types.ts';
import type { TaskReplica } from '../../tunnel/task-replica.ts';
import { wireMessage } from '../../a2a/codecs/base64.ts';
import { LIMITS } from '../../shared/limits.ts';

export interface PendingMessage {
  kind: 'message';
  at: number;
  operationId: string;
  contextId: string;
  /** The sender was not trusted at the time, so the laptop will put the task in Requests. */
  isScreened?: boolean;
  /** Left out of the stored record when it is large. The held request always has all of it. */
  message?: Message<WirePart>;
}

export type PendingChange = PendingMessage | { kind: 'cancel'; at: number };

export interface ProjectedTask extends Pick<TaskReplica, 'operationIds' | 'task' | 'stranger'> {
  /** Set when the history has a gap: how many messages come after the last one that is missing. */
  afterGap?: number;
}

export async function pendingMessageOf(
  { contact, request, body, files }: RequestContext,
  { operationId, message, claimedAgentId, historyLength }: IncomingSend,
  task?: Task,
): Promise<PendingMessage> {
  const ids = task ?? { id: operationId, contextId: message.contextId ?? defaultContextId(operationId) };
  const { contextId } = ids;
  return {
    kind: 'message',
    at: request.arrival.at,
    operationId,
    contextId,
    isScreened: contact.trust !== 'trusted',
    // Nothing would show or keep so large a message.
    message:
      historyLength === 0 && body.size > LIMITS.echoedHistoryBytes
        ? undefined
        : await wireMessage(withAttribution(message, ids, claimedAgentId), files),
  };
}

export function projectNewTask({ operationId: id, contextId, at, message }: PendingMessage): ProjectedTask {
  const status = submittedStatus({ id, contextId }, at);
  const task = { id, contextId, status, history: message ? [message] : [] };
  return { operationIds: [], task, afterGap: message ? undefined : 0 };
}

export function hasSeen({ task, operationIds }: ProjectedTask, operationId: string): boolean {
  return task.id === operationId || operationIds.includes(operationId);
}

/** Predicts the task after the laptop has replayed the held request behind `change`. */
export function applyPending(projected: ProjectedTask, change: PendingChange): ProjectedTask {
  const { task, operationIds } = projected;
  const before = stateOf(task);
  // The laptop withdraws an answer that crossed with a cancel, so the cancel stands until it has been replayed.
  if (isTerminal(before) && (change.kind !== 'cancel' || before === 'canceled')) return projected;
  if (change.kind === 'cancel') {
    const state = 'canceled';
    const message = systemMessage(task, state, CANCELED_TEXT);
    const status = { state: A2A_STATES[state], message, timestamp: new Date(change.at).toISOString() };
    const isAnswered = isTerminal(before) && task.history?.at(-1)?.role === 'ROLE_AGENT';
    const history = isAnswered ? task.history?.slice(0, -1) : task.history;
    return { ...projected, task: { ...task, status, history, artifacts: undefined } };
  }
  if (hasSeen(projected, change.operationId)) return projected;
  const state = nextState(before, change.isScreened ? 'screened-follow-up' : 'follow-up');
  const status = state === 'working' ? task.status : submittedStatus(task, change.at);
  const history = task.history && change.message ? [...task.history, change.message] : task.history;
  const { afterGap } = projected;
  return {
    ...projected,
    operationIds: [...operationIds, change.operationId],
    task: { ...task, status, history },
    afterGap: change.message ? (afterGap === undefined ? undefined : afterGap + 1) : 0,
  };
}

/** Null if the relay has neither a replica of the task nor its first message. */
export function projectTask(
  taskId: string,
  replica: ProjectedTask | null,
  pending: PendingChange[],
): ProjectedTask | null {
  const first = pending.find((change) => change.kind === 'message' && change.operationId === taskId);
  const base = replica ?? (first?.kind === 'message' ? projectNewTask(first) : null);
  return base && pending.reduce(applyPending, base);
}

/** Marks a task whose history lacks a message that was asked for. The replica of a large task has no history at all. */
export function snapshotOf(
  { task, stranger, afterGap = Infinity }: Omit<ProjectedTask, 'operationIds'>,
  historyLength = Infinity,
): TaskSnapshot {
  const history = historyLength === 0 ? undefined : task.history?.slice(-historyLength);
  const isPartial = historyLength > (task.history ? afterGap : 0);
  const metadata = isPartial ? { ...task.metadata, [PARTIAL_HISTORY]: true } : task.metadata;
  const { message } = task.status;
  const status = stranger?.offer
    ? { ...task.status, message: { ...message, parts: [...message.parts, stranger.offer.part] } }
    : task.status;
  return { id: task.id, state: stateOf(task), json: JSON.stringify({ ...task, status, history, metadata }) };
}
