// The relay's A2A backend while a laptop is away: it reads task replicas, and holds requests for the laptop.
import { randomUUID } from 'node:crypto';
import type { Backend, RequestContext, IncomingSend, SendResult, Watcher } from '../../a2a/backend.ts';
import type { Directory } from '../../a2a/directory.ts';
import { outcomeUnknown } from '../../a2a/server/error-responses.ts';
import { IntrayError } from '../../shared/errors.ts';
import { requestsFull } from '../../a2a/model/new-task.ts';
import { sourceTag } from '../../a2a/source.ts';
import { checkCancel, checkFollowUp } from '../../a2a/model/transitions.ts';
import {
  isTerminal,
  type TaskSnapshot,
  type Webhook,
  type WebhookView,
  stateOf,
} from '../../a2a/model/a2a-types.ts';
import { sealHeldRequest } from '../../tunnel/held-request.ts';
import { type HandleRecord, readHandleRecord } from '../handles/handle-registry.ts';
import type { RelayContext } from '../context.ts';
import { queueOf } from '../store/store-keys.ts';
import { StoreUnavailableError } from '../store/store.ts';
import { HeldBody } from './held-body.ts';
import type { Mailbox } from './mailbox.ts';
import type { Sealers } from './sealers.ts';
import { SealedTaskRecord } from './sealed-task-record.ts';
import {
  applyPending,
  hasSeen,
  type PendingChange,
  pendingMessageOf,
  projectNewTask,
  snapshotOf,
  type ProjectedTask,
} from './projected-task.ts';
import { memoryFiles } from './memory-files.ts';

const RETRY = { retryAfterSeconds: 60 };

export function away(what: string): IntrayError {
  return new IntrayError('away', `The inbox is away, and its relay ${what}. Try again later.`, RETRY);
}

const takesNoMail = (): IntrayError => away('is taking no more mail for it');
const maybeHeld = (): IntrayError => outcomeUnknown("The relay's storage failed");

export interface AwayParts {
  context: RelayContext;
  mailbox: Mailbox;
  sealers: Sealers;
  /** Resolves once the node with the laptop's socket, if there is one, knows that the queue has mail. */
  tellOfMail(handle: string, handleRecord: HandleRecord, queue: string): Promise<void>;
  /** Carries a stream on from the laptop once that is back. Returns the function that stops it. */
  resume(handle: string, context: RequestContext, taskId: string, watcher: Watcher): () => void;
}

/** Serves one request. */
export class AwayBackend implements Backend {
  readonly body: HeldBody;
  readonly files = memoryFiles();
  readonly #parts: AwayParts;
  readonly #handleRecord: HandleRecord;
  readonly #directory: Directory;
  /** Kept for `watch`: the laptop may replay a streaming send, and remove its record, before the stream opens. */
  #justSent: ProjectedTask | undefined;

  constructor(parts: AwayParts, handleRecord: HandleRecord, directory: Directory) {
    this.body = new HeldBody(parts.context.store, handleRecord.ownerId);
    this.#parts = parts;
    this.#handleRecord = handleRecord;
    this.#directory = directory;
  }

  async send(context: RequestContext, send: IncomingSend): Promise<SendResult> {
    const { operationId, message } = send;
    const taskId = message.taskId ?? operationId;
    const record = this.#recordOf(context, taskId);
    let projected = message.taskId === undefined ? await record.read() : await this.#require(record);
    // The node that stored the first try may have crashed before it told the laptop.
    if (projected && hasSeen(projected, operationId)) await this.#ensureCollection(context);
    else {
      if (projected)
        checkFollowUp({ ...projected.task, state: stateOf(projected.task) }, message, {
          // The ids are those of the earlier follow-ups, so the first message and this one are added.
          messages: projected.operationIds.length + 2,
          bytes: 0,
        });
      const { contact, hasOwnLimits } = context;
      if (contact.isRequestsFull && contact.trust !== 'trusted' && !hasOwnLimits) throw requestsFull();
      if (!hasOwnLimits && contact.fullSources?.includes(sourceTag(context.quotaKey)))
        throw requestsFull('source');
      const change = await pendingMessageOf(context, send, projected?.task);
      await this.#hold(context, taskId, { record, change });
      projected = projected ? applyPending(projected, change) : projectNewTask(change);
    }
    this.#justSent = projected;
    return { task: snapshotOf(projected, send.historyLength), waitMs: 0, isHeldAtRelay: true };
  }

  async hasOperation(context: RequestContext, operationId: string, taskId: string): Promise<boolean> {
    const projected = await this.#recordOf(context, taskId).read();
    return !!projected && hasSeen(projected, operationId);
  }

  async isApproved(context: RequestContext, taskId: string): Promise<boolean> {
    return (await this.#recordOf(context, taskId).read())?.stranger?.isApproved === true;
  }

  async getTask(context: RequestContext, taskId: string, historyLength?: number): Promise<TaskSnapshot> {
    return this.#show(await this.#require(this.#recordOf(context, taskId)), historyLength);
  }

  /** The laptop shows a final state once the relay has it and holds no cancel, so none may be half stored by then. */
  async cancelTask(context: RequestContext, taskId: string): Promise<TaskSnapshot> {
    const record = this.#recordOf(context, taskId);
    const { task } = await this.#require(record);
    if (isTerminal(stateOf(task))) return this.#cancel(context, taskId, record);
    try {
      await record.setCanceling(true);
      return await this.#cancel(context, taskId, record);
    } finally {
      await record.setCanceling(false).catch(() => {});
    }
  }

  async #cancel(context: RequestContext, taskId: string, record: SealedTaskRecord): Promise<TaskSnapshot> {
    const projected = await this.#require(record);
    const state = stateOf(projected.task);
    checkCancel({ ...projected.task, state });
    const change: PendingChange = { kind: 'cancel', at: context.request.arrival.at };
    if (state === 'canceled') await this.#ensureCollection(context);
    else {
      await this.#hold(context, taskId, { record, change });
      // A replica waits only so long for a cancel.
      const replica = await record.readReplica().catch(() => Promise.reject(maybeHeld()));
      const published = replica ? stateOf(replica.task) : state;
      if (isTerminal(published) && published !== 'canceled') throw outcomeUnknown('The task has just ended');
    }
    return snapshotOf(applyPending(projected, change));
  }

  async watch(
    context: RequestContext,
    taskId: string,
    watcher: Watcher,
    historyLength?: number,
  ): Promise<() => void> {
    const projected = this.#justSent ?? (await this.#require(this.#recordOf(context, taskId)));
    this.#justSent = undefined;
    watcher.task(this.#show(projected, historyLength));
    return this.resume(context, taskId, watcher);
  }

  async createWebhook(
    context: RequestContext,
    taskId: string,
    { id, url, authentication }: Webhook,
  ): Promise<WebhookView> {
    await this.#require(this.#recordOf(context, taskId));
    await this.#hold(context, taskId);
    return { id, taskId, url, ...(authentication && { authentication: { scheme: authentication.scheme } }) };
  }

  async deleteWebhook(context: RequestContext, taskId: string): Promise<void> {
    await this.#require(this.#recordOf(context, taskId));
    await this.#hold(context, taskId);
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

  protected resume(context: RequestContext, taskId: string, watcher: Watcher): () => void {
    return this.#parts.resume(this.#directory.handle, context, taskId, watcher);
  }

  #show(projected: ProjectedTask, historyLength?: number): TaskSnapshot {
    this.#parts.context.reports.shown(this.#handleRecord.ownerId, projected.task);
    return snapshotOf(projected, historyLength);
  }

  #recordOf(context: RequestContext, taskId: string): SealedTaskRecord {
    return new SealedTaskRecord(this.#parts.context.store, this.#handleRecord.ownerId, context, taskId);
  }

  async #require(record: SealedTaskRecord): Promise<ProjectedTask> {
    const projected = await record.read();
    if (!projected) throw away('has no record of this task');
    return projected;
  }

  /** Stores the held request before the pending change, which alone would make a retry look already stored. */
  async #hold(
    context: RequestContext,
    taskId: string,
    pending?: { record: SealedTaskRecord; change: PendingChange },
  ): Promise<void> {
    const { ownerId, sealingKey, state } = this.#handleRecord;
    const { agent, contact } = context;
    const body = context.body.bytes;
    const { method, url, headers, arrival } = context.request;
    if (state !== 'active') throw takesNoMail();

    const id = randomUUID();
    const request = { method, url, headers, arrival };
    const { mailbox, sealers } = this.#parts;
    const share =
      contact.kind === 'anonymous'
        ? { key: context.quotaKey, hasOwnLimits: context.hasOwnLimits === true }
        : undefined;
    const { chunks, ...content } = await this.body.finish(body);
    const held = { id, agentId: agent.id, contactId: contact.id, taskId, request, ...content };
    try {
      await mailbox.hold(
        ownerId,
        queueOf(contact),
        sealHeldRequest(sealers.to([sealingKey]), held),
        chunks,
        share,
      );
      this.body.keep();
    } catch (error) {
      if (!(error instanceof StoreUnavailableError)) throw error;
      this.body.keep();
      throw maybeHeld();
    }
    const recipients = this.#directory.keys
      .filter((key) => key.contactId === contact.id && key.revokedAt === null)
      .map((key) => key.sealingKey);
    try {
      await pending?.record.add(id, pending.change, recipients, sealers);
    } catch {
      throw maybeHeld();
    } finally {
      await this.#ensureCollection(context);
    }
  }

  /** Tells a connected laptop of a request that was just held. One that connects or leaves later drains it anyway. */
  async #ensureCollection({ contact }: RequestContext): Promise<void> {
    const { handle } = this.#directory;
    const fail = (): Promise<never> => Promise.reject(maybeHeld());
    const latest = await readHandleRecord(this.#parts.context.store, handle).catch(fail);
    if (latest?.ownerId !== this.#handleRecord.ownerId) throw takesNoMail();
    await this.#parts.tellOfMail(handle, latest, queueOf(contact)).catch(fail);
    if (latest.state !== 'active' || latest.suspended)
      throw outcomeUnknown('The relay has just stopped taking mail for this inbox');
  }
}
