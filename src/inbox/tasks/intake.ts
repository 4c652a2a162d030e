import type { RequestContext, IncomingSend, Webhook } from '../../a2a/backend.ts';
import { formatBytes, LIMITS } from '../../shared/limits.ts';
import { withAttribution, defaultContextId } from '../../a2a/model/new-task.ts';
import { IntrayError } from '../../shared/errors.ts';
import { checkFollowUp, nextState } from '../../a2a/model/transitions.ts';
import type { Message, TaskSnapshot, TaskState } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from './task-core.ts';
import { screen } from '../screening/screen.ts';
import { endTask } from './answers.ts';
import type { MessageEntry } from './changes.ts';
import { plainJson, weigh } from './files.ts';
import { noSuchTask, taskById, type TaskRow } from './rows.ts';
import { deletedSnapshot } from './snapshots.ts';
import { bodyOf, fileNamesOf, statedSubject } from './text.ts';
import type { Uploads } from './uploads.ts';

interface Stored {
  task: TaskRow;
  /** The task's only message, when this call made the task. */
  first?: MessageEntry;
}

export type Received = Stored | { deleted: TaskSnapshot };

/** Stores a webhook in the transaction of the message that brought it. */
export type AddWebhook = (tx: Transaction, call: RequestContext, task: TaskRow, webhook: Webhook) => void;

/** A caller's own task. Another's looks missing. */
export function callersTask({ store }: TaskCore, call: RequestContext, id: string): TaskRow {
  const task = taskById(store, id);
  if (task?.contactId !== call.contact.id) throw noSuchTask(id);
  return task;
}

/** Returns the function that stores one message, from inside `store.write`. */
export function createIntake(
  core: TaskCore,
  uploads: Uploads,
  addWebhook: AddWebhook,
): (tx: Transaction, call: RequestContext, send: IncomingSend) => Received {
  const { store, changes } = core;
  const { sql } = store;

  function repeatOf({ operationId, message }: IncomingSend): Received | undefined {
    const taskId =
      message.taskId === undefined
        ? operationId
        : (sql<string>('SELECT taskId FROM operations WHERE id = ?').pluck().get(operationId) ?? operationId);
    if (
      !sql('SELECT 1 FROM tasks WHERE id = ? UNION ALL SELECT 1 FROM deletedTasks WHERE id = ?').get(
        taskId,
        taskId,
      )
    )
      return undefined;
    const task = taskById(store, taskId);
    if (task) return { task };
    const deleted = sql<{ id: string; state: TaskState; at: number }>(
      'SELECT * FROM deletedTasks WHERE id = ?',
    ).get(taskId);
    return (
      deleted && {
        deleted: deletedSnapshot({ ...deleted, contextId: message.contextId ?? defaultContextId(taskId) }),
      }
    );
  }

  function requireRoomInRequests(call: RequestContext, message: Message, addedTasks: number): void {
    const pending = sql<{ tasks: number; bytes: number }>(
      `SELECT total(tasks) AS tasks, total(bytes) AS bytes FROM taskCounts WHERE contactId = ? AND bucket = 'requests'`,
    ).get(call.contact.id) ?? { tasks: 0, bytes: 0 };
    if (
      pending.tasks + addedTasks > LIMITS.pendingRequests ||
      pending.bytes + weigh(message) > LIMITS.pendingRequestBytes
    )
      throw new IntrayError(
        'quota_exceeded',
        `Too much is waiting for the owner's approval: the limit is ${LIMITS.pendingRequests} requests or ${formatBytes(LIMITS.pendingRequestBytes)}. Try again later.`,
        { retryAfterSeconds: 600 },
      );
  }

  function entryFor(
    call: RequestContext,
    send: IncomingSend,
    message: Message,
    task: { id: string; contextId: string },
  ): MessageEntry {
    const labels = fileNamesOf(message.parts).concat(statedSubject(message.metadata) ?? []);
    const body = bodyOf(message.parts);
    const kept = withAttribution(message, task, send.claimedAgentId);
    return {
      side: 'them',
      message: kept,
      json: plainJson(kept),
      body,
      findings: call.contact.kind === 'owner' ? [] : screen(body, labels),
    };
  }

  function open(
    tx: Transaction,
    call: RequestContext,
    send: IncomingSend,
    message: Message,
    quarantined: boolean,
  ): { task: TaskRow; first: MessageEntry } {
    const id = send.operationId;
    const contextId = message.contextId ?? defaultContextId(id);
    const entry = entryFor(call, send, message, { id, contextId });
    const task = changes.create(tx, {
      id,
      contextId,
      namedContext: message.contextId !== undefined && call.contact.kind !== 'anonymous' ? 1 : 0,
      agentId: call.agent.id,
      contactId: call.contact.id,
      createdAt: call.request.arrival.at,
      place: quarantined ? 'requests' : 'inbox',
      entry,
    });
    return { task, first: entry };
  }

  function follow(
    tx: Transaction,
    call: RequestContext,
    send: IncomingSend,
    message: Message,
    taskId: string,
  ): TaskRow {
    const task = callersTask(core, call, taskId);
    checkFollowUp(task, message, { messages: task.messages + 1, bytes: task.bytes + weigh(message) });
    const quarantined = call.contact.trust !== 'trusted' || task.bucket === 'requests';
    if (quarantined) requireRoomInRequests(call, message, task.bucket === 'requests' ? 0 : 1);
    tx.sql('INSERT INTO operations (id, taskId) VALUES (?, ?)').run(send.operationId, task.id);
    const state = nextState(task.state, quarantined ? 'screened-follow-up' : 'follow-up');
    return changes.change(tx, task, {
      // A task that is still working keeps its progress message.
      to: state === 'working' ? undefined : { state, status: null },
      entry: entryFor(call, send, message, task),
      place: quarantined ? 'requests' : 'inbox',
    });
  }

  function accept(tx: Transaction, call: RequestContext, send: IncomingSend): Stored {
    const attached = send.attachments.length > 0 ? uploads.partsFor(call, send.attachments) : undefined;
    const message = attached
      ? { ...send.message, parts: [...send.message.parts, ...attached] }
      : send.message;
    if (message.taskId !== undefined) return { task: follow(tx, call, send, message, message.taskId) };
    const quarantined = call.contact.trust !== 'trusted';
    if (quarantined) requireRoomInRequests(call, message, 1);
    return open(tx, call, send, message, quarantined);
  }

  /** The relay acknowledged this mail, so it is kept where the owner can see it and no local agent can. */
  function keepRefused(
    tx: Transaction,
    call: RequestContext,
    send: IncomingSend,
    reason: string,
    isFinal: boolean,
  ): Stored {
    const { taskId } = send.message;
    const target = taskId === undefined ? undefined : taskById(store, taskId);
    const contextId = target?.contactId === call.contact.id ? target.contextId : send.message.contextId;
    const { task } = open(tx, call, send, { ...send.message, contextId }, true);
    if (isFinal && taskId === undefined)
      return {
        task: endTask(
          tx,
          changes,
          task,
          'rejected',
          `This task was refused when it reached the inbox: ${reason}`,
        ),
      };
    const subject = taskId === undefined ? 'this message' : `this follow-up to task ${taskId}`;
    const note = `The relay held ${subject}, and it could not be delivered as sent: ${reason}`;
    return { task: changes.change(tx, task, { entry: { side: 'note', note } }) };
  }

  function acceptOrKeep(tx: Transaction, call: RequestContext, send: IncomingSend): Stored {
    if (send.refused)
      return keepRefused(tx, call, send, send.refused.reason, send.refused.cause === 'refused');
    try {
      return accept(tx, call, send);
    } catch (error) {
      const isInvalid = error instanceof IntrayError && !error.isTransient;
      if (!call.request.arrival.held || !isInvalid) throw error;
      return keepRefused(tx, call, send, error.message, true);
    }
  }

  return (tx, call, send) => {
    const repeat = repeatOf(send);
    if (repeat) return repeat;
    const received = acceptOrKeep(tx, call, send);
    uploads.noteUse(tx, received.task, send.attachments);
    if (send.webhook) addWebhook(tx, call, received.task, send.webhook);
    return received;
  };
}
