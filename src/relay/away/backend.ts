// What stands behind the A2A front while a laptop is away.
import { randomUUID } from 'node:crypto';
import type {
  Backend,
  RequestContext,
  IncomingSend,
  SendResult,
  Watcher,
  Webhook,
  WebhookView,
} from '../../a2a/backend.ts';
import type { Directory } from '../../a2a/directory.ts';
import { IntrayError } from '../../shared/errors.ts';
import { checkCancel, checkFollowUp } from '../../a2a/model/transitions.ts';
import type { TaskSnapshot } from '../../a2a/model/a2a-types.ts';
import { sealHeldRequest } from '../../tunnel/held-request.ts';
import { type HandleRecord, readHandleRecord } from '../handles/handle-registry.ts';
import type { RelayContext } from '../context.ts';
import { queueOf } from '../store/store-keys.ts';
import type { Mailbox } from './mailbox.ts';
import { SealedTaskRecord } from './sealed-task-record.ts';
import {
  applyPending,
  hasSeen,
  type PendingChange,
  pendingMessageOf,
  projectNewTask,
  snapshotOf,
  stateOf,
  type ProjectedTask,
} from './projected-task.ts';

const RETRY = { retryAfterSeconds: 60 };

export function away(what: string): IntrayError {
  return new IntrayError('away', `The inbox is away, and its relay ${what}. Try again later.`, RETRY);
}

const takesNoMail = (): IntrayError => away('is taking no more mail for it');

export interface AwayParts {
  context: RelayContext;
  mailbox: Mailbox;
  /** Resolves once the node with the laptop's socket, if there is one, knows that the lane has mail. */
  tellOfMail(handle: string, claim: HandleRecord, lane: string): Promise<void>;
  /** Carries a stream on from the laptop once that is back. Returns the function that stops it. */
  resume(handle: string, call: RequestContext, taskId: string, watcher: Watcher): () => void;
}

/** Serves one request. */
export class AwayBackend implements Backend {
  readonly #parts: AwayParts;
  readonly #claim: HandleRecord;
  readonly #directory: Directory;
  /** The laptop may collect a letter, and withdraw its record, before the stream that brought it has opened. */
  #justSent: ProjectedTask | undefined;

  constructor(parts: AwayParts, claim: HandleRecord, directory: Directory) {
    this.#parts = parts;
    this.#claim = claim;
    this.#directory = directory;
  }

  async send(call: RequestContext, send: IncomingSend): Promise<SendResult> {
    const { operationId, message } = send;
    const taskId = message.taskId ?? operationId;
    const file = this.#fileOf(call, taskId);
    let view = message.taskId === undefined ? await file.read() : await this.#require(file);
    // The node that stored the first try may have died before it told anyone.
    if (view && hasSeen(view, operationId)) await this.#ensureCollection(call);
    else {
      if (view)
        checkFollowUp({ ...view.task, state: stateOf(view.task) }, message, {
          messages: view.operationIds.length + 2,
          bytes: 0,
        });
      const note = pendingMessageOf(call, send, view?.task);
      await this.#hold(call, taskId, { file, note });
      view = view ? applyPending(view, note) : projectNewTask(note);
    }
    this.#justSent = view;
    return { task: snapshotOf(view.task, send.historyLength), waitMs: 0, held: true };
  }

  async getTask(call: RequestContext, taskId: string, historyLength?: number): Promise<TaskSnapshot> {
    return snapshotOf((await this.#require(this.#fileOf(call, taskId))).task, historyLength);
  }

  async cancelTask(call: RequestContext, taskId: string): Promise<TaskSnapshot> {
    const file = this.#fileOf(call, taskId);
    const view = await this.#require(file);
    const state = stateOf(view.task);
    checkCancel({ ...view.task, state });
    const note: PendingChange = { kind: 'cancel', at: call.request.arrival.at };
    await (state === 'canceled' ? this.#ensureCollection(call) : this.#hold(call, taskId, { file, note }));
    return snapshotOf(applyPending(view, note).task);
  }

  async watch(
    call: RequestContext,
    taskId: string,
    watcher: Watcher,
    historyLength?: number,
  ): Promise<() => void> {
    const { task } = this.#justSent ?? (await this.#require(this.#fileOf(call, taskId)));
    this.#justSent = undefined;
    watcher.task(snapshotOf(task, historyLength));
    return this.#parts.resume(this.#directory.handle, call, taskId, watcher);
  }

  async createWebhook(
    call: RequestContext,
    taskId: string,
    { id, url, authentication }: Webhook,
  ): Promise<WebhookView> {
    await this.#require(this.#fileOf(call, taskId));
    await this.#hold(call, taskId);
    return { id, taskId, url, ...(authentication && { authentication: { scheme: authentication.scheme } }) };
  }

  async deleteWebhook(call: RequestContext, taskId: string): Promise<void> {
    await this.#require(this.#fileOf(call, taskId));
    await this.#hold(call, taskId);
  }

  listTasks(): never {
    throw away('cannot list tasks, though GetTask may work');
  }

  upload(): never {
    throw away('takes no uploads, though it holds a file that is sent as a part of a message');
  }

  listWebhooks(): never {
    throw away('cannot read webhooks back');
  }

  listDeliveries(): never {
    throw away('does not have the delivery log');
  }

  redeliver(): never {
    throw away('sends no webhooks');
  }

  #fileOf(call: RequestContext, taskId: string): SealedTaskRecord {
    return new SealedTaskRecord(this.#parts.context.store, this.#claim.ownerId, call, taskId);
  }

  async #require(file: SealedTaskRecord): Promise<ProjectedTask> {
    const view = await file.read();
    if (!view) throw away('has no record of this task');
    return view;
  }

  /** The letter goes first: a note without one would tell a retry that there is nothing left to do. */
  async #hold(
    call: RequestContext,
    taskId: string,
    filing?: { file: SealedTaskRecord; note: PendingChange },
  ): Promise<void> {
    const { ownerId, sealingKey, state } = this.#claim;
    const { agent, contact, body } = call;
    const { method, url, headers, arrival } = call.request;
    if (state !== 'active') throw takesNoMail();

    const id = randomUUID();
    const request = { method, url, headers, arrival };
    const letter = {
      format: 1,
      id,
      agentId: agent.id,
      contactId: contact.id,
      taskId,
      request,
      body,
    } as const;
    await this.#parts.mailbox.hold(ownerId, queueOf(contact), sealHeldRequest(sealingKey, letter));
    const recipients = this.#directory.keys
      .filter((key) => key.contactId === contact.id && key.revokedAt === null)
      .map((key) => key.sealingKey);
    try {
      await filing?.file.add(id, filing.note, recipients);
    } finally {
      await this.#ensureCollection(call);
    }
  }

  /** Follows the storing of a letter. A laptop that connects, or leaves, after this will find it by itself. */
  async #ensureCollection({ contact }: RequestContext): Promise<void> {
    const { handle } = this.#directory;
    const claim = await readHandleRecord(this.#parts.context.store, handle);
    if (claim?.ownerId !== this.#claim.ownerId) throw takesNoMail();
    await this.#parts.tellOfMail(handle, claim, queueOf(contact));
    if (claim.state !== 'active' || claim.suspended) throw takesNoMail();
  }
}
