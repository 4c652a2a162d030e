// Stores a caller's message, as a new task or as a follow-up.
import type { Denial, RequestContext, IncomingSend } from '../../a2a/backend.ts';
import { LIMITS } from '../../shared/limits.ts';
import { withAttribution, defaultContextId, requestsFull, type TaskIds } from '../../a2a/model/new-task.ts';
import { IntrayError } from '../../shared/errors.ts';
import { checkFollowUp, nextState } from '../../a2a/model/transitions.ts';
import type { Message, TaskSnapshot, TaskState, Webhook } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from './task-core.ts';
import { waitingInRequests } from '../directory/room-in-requests.ts';
import { endTask } from './answers.ts';
import type { ArrivalRules } from './arrival.ts';
import type { MessageEntry } from './entries.ts';
import { screenMessage } from './screen-message.ts';
import { weigh } from './files.ts';
import { noSuchTask, taskById, type TaskRow } from './rows.ts';
import { deletedSnapshot } from './deleted.ts';
import { bodyOf, fileNamesOf, statedSubject } from './text.ts';
import type { Uploads } from './uploads.ts';
import { shareOf } from '../../a2a/model/strangers.ts';
import { sourceOf } from '../../a2a/source.ts';
import { noteStranger, readTrustedAs, statedName, waitingFromSource } from './strangers.ts';

interface Stored {
  task: TaskRow;
  /** The task's only message, when this call made the task. */
  first?: MessageEntry;
}

export type Received = Stored | { deleted: TaskSnapshot };

export type Intake = (tx: Transaction, context: RequestContext, send: IncomingSend) => Received;

/** Stores a webhook in the transaction of the message that brought it. */
export type AddWebhook = (tx: Transaction, context: RequestContext, task: TaskRow, webhook: Webhook) => void;

/** Finds the caller's own task. Another caller's task is reported as not found. */
export function callersTask({ store }: TaskCore, context: RequestContext, id: string): TaskRow {
  const task = taskById(store, id);
  if (task?.contactId !== context.contact.id) throw noSuchTask(id);
  return task;
}

/** Returns the function that stores one message. */
export function createIntake(
  core: TaskCore,
  uploads: Uploads,
  addWebhook: AddWebhook,
  rules: ArrivalRules,
): Intake {
  const { store, changes } = core;
  const { sql } = store;

  /** The task that already has this message, if the send is a retry. */
  function findRetried({ operationId, message }: IncomingSend): Received | undefined {
    const taskId =
      message.taskId === undefined
        ? operationId
        : (sql<string>('SELECT taskId FROM operations WHERE id = ?').pluck().get(operationId) ?? operationId);
    const known = sql('SELECT 1 FROM tasks WHERE id = ? UNION ALL SELECT 1 FROM deletedTasks WHERE id = ?');
    if (!known.get(taskId, taskId)) return undefined;
    const task = taskById(store, taskId);
    if (task) return { task };
    const deleted = sql<{ id: string; state: TaskState; updatedAt: number }>(
      'SELECT id, state, at AS updatedAt FROM deletedTasks WHERE id = ?',
    ).get(taskId);
    const contextId = message.contextId ?? defaultContextId(taskId);
    return deleted && { deleted: deletedSnapshot(store, { ...deleted, contextId }) };
  }

  function requireRoomInRequests(context: RequestContext, message: Message, addedTasks: number): void {
    // Held mail was acknowledged, and would block all that is behind it. The relay takes no more once Requests is full.
    if (context.replay) return;
    const { tasks, bytes } = waitingInRequests(store, context.contact.id);
    if (tasks + addedTasks > LIMITS.pendingRequests || bytes + weigh(message) > LIMITS.pendingRequestBytes)
      throw requestsFull();
    if (context.contact.kind !== 'anonymous') return;
    const own = waitingFromSource(store, context.contact.id, sourceOf(context));
    if (
      own.tasks + addedTasks > shareOf(LIMITS.pendingRequests) ||
      own.bytes + weigh(message) > shareOf(LIMITS.pendingRequestBytes)
    )
      throw requestsFull('source');
  }

  function entryFor(context: RequestContext, send: IncomingSend, task: TaskIds): MessageEntry {
    const { message } = send;
    const names = fileNamesOf(message.parts).concat(
      statedSubject(message.metadata) ?? [],
      statedName(message) ?? [],
    );
    const body = bodyOf(message.parts);
    const kept = withAttribution(message, task, send.claimedAgentId);
    return {
      side: 'them',
      message: kept,
      json: JSON.stringify(kept),
      body,
      findings: context.contact.kind === 'owner' ? [] : screenMessage(message.parts, body, names),
    };
  }

  function createTask(
    tx: Transaction,
    context: RequestContext,
    send: IncomingSend,
    quarantined: boolean,
  ): Stored {
    const { operationId: id, message } = send;
    const contextId = message.contextId ?? defaultContextId(id);
    const entry = entryFor(context, send, { id, contextId });
    // A rule's answer would end a request to connect, which only the owner decides.
    const awaitsRules = !send.introduction && rules.anyAreOn();
    const task = changes.create(tx, {
      id,
      contextId,
      namedContext: message.contextId !== undefined && context.contact.kind !== 'anonymous' ? 1 : 0,
      agentId: context.agent.id,
      contactId: context.contact.id,
      createdAt: context.request.arrival.at,
      filing: quarantined ? 'requests' : 'inbox',
      entry,
      awaitsRules,
    });
    if (awaitsRules && context.replay) rules.queue(tx, task);
    return { task, first: entry };
  }

  function addFollowUp(
    tx: Transaction,
    context: RequestContext,
    send: IncomingSend,
    taskId: string,
  ): TaskRow {
    const { message } = send;
    const task = callersTask(core, context, taskId);
    checkFollowUp(task, message, { messages: task.messages + 1, bytes: task.bytes + weigh(message) });
    const isScreened = context.contact.trust !== 'trusted';
    // A stranger whom the owner has answered is in a conversation, which only local agents are still kept out of.
    const isInConversation =
      context.contact.kind === 'anonymous' &&
      (task.answeredAt !== null || readTrustedAs(store, task) !== null);
    const quarantined = (isScreened && !isInConversation) || task.bucket === 'requests';
    if (quarantined) requireRoomInRequests(context, message, task.bucket === 'requests' ? 0 : 1);
    tx.sql('INSERT INTO operations (id, taskId) VALUES (?, ?)').run(send.operationId, task.id);
    // The state rests on trust alone, since the relay cannot know where the owner has put the task.
    const state = nextState(task.state, isScreened ? 'screened-follow-up' : 'follow-up');
    return changes.change(tx, task, {
      // A task that is still working keeps its progress message.
      to: state === 'working' ? undefined : { state, status: null },
      entry: entryFor(context, send, task),
      flags: isInConversation ? { flagged: 1 } : undefined,
      filing: quarantined ? 'requests' : 'inbox',
    });
  }

  function withAttachments(context: RequestContext, send: IncomingSend): IncomingSend {
    const parts = [...send.message.parts, ...uploads.partsFor(context, send.attachments)];
    return { ...send, message: { ...send.message, parts } };
  }

  function accept(tx: Transaction, context: RequestContext, send: IncomingSend): Stored {
    const { message } = send;
    if (message.taskId !== undefined) return { task: addFollowUp(tx, context, send, message.taskId) };
    const quarantined = context.contact.trust !== 'trusted' || send.introduction !== undefined;
    if (quarantined) requireRoomInRequests(context, message, 1);
    return createTask(tx, context, send, quarantined);
  }

  /** The relay acknowledged this message, so it goes to Requests, which the owner can see and local agents cannot. */
  function keepDenied(tx: Transaction, context: RequestContext, send: IncomingSend, denial: Denial): Stored {
    const { reason, rejectsTask } = denial;
    const { taskId } = send.message;
    const target = taskId === undefined ? undefined : taskById(store, taskId);
    const contextId = target?.contactId === context.contact.id ? target.contextId : send.message.contextId;
    const { task } = createTask(tx, context, { ...send, message: { ...send.message, contextId } }, true);
    const text = `This task was refused when it reached the inbox: ${reason}`;
    if (rejectsTask && taskId === undefined) return { task: endTask(tx, changes, task, 'rejected', text) };
    const subject = taskId === undefined ? 'this message' : 'this follow-up to an earlier task';
    const note = `The relay held ${subject}, and it could not be delivered as sent: ${reason}`;
    return { task: changes.change(tx, task, { entry: { side: 'note', note } }) };
  }

  function acceptOrKeep(tx: Transaction, context: RequestContext, send: IncomingSend): Stored {
    if (send.denial) return keepDenied(tx, context, send, send.denial);
    try {
      return accept(tx, context, send.attachments.length > 0 ? withAttachments(context, send) : send);
    } catch (error) {
      const isInvalid = error instanceof IntrayError && !error.isTransient;
      if (!context.replay || !isInvalid) throw error;
      return keepDenied(tx, context, send, { reason: error.message, rejectsTask: true });
    }
  }

  return (tx, context, send) => {
    const retried = findRetried(send);
    if (retried) return retried;
    const received = acceptOrKeep(tx, context, send);
    if (context.contact.kind === 'anonymous')
      noteStranger(tx, received.task, sourceOf(context), send.message);
    uploads.noteUse(tx, received.task, send.attachments);
    if (send.webhook) addWebhook(tx, context, received.task, send.webhook);
    const { task, first } = received;
    if (!first || context.replay || send.introduction || !rules.anyAreOn()) return received;
    // Rules come last, so that the webhook hears of an answer that one gives.
    const ruled = rules.run(tx, task, first);
    return ruled.messages === 1 ? { task: ruled, first } : { task: ruled };
  };
}
