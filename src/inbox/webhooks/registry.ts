// What callers may do with the webhooks of their own tasks.
import type { Backend, RequestContext } from '../../a2a/backend.ts';
import type { Webhook, WebhookView } from '../../a2a/model/a2a-types.ts';
import { LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { callersTask } from '../tasks/intake.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { type EnqueueDelivery, requireCurrent, supersede } from './enqueue.ts';
import {
  deliveryById,
  insertWebhook,
  loggedDelivery,
  nextVersion,
  readLog,
  type WebhookRow,
  webhooksForTask,
} from './rows.ts';
import type { Scheduler } from './scheduler.ts';

export type WebhookBackend = Pick<
  Backend,
  'createWebhook' | 'listWebhooks' | 'deleteWebhook' | 'listDeliveries' | 'redeliver'
>;

/** Has the task's replica follow, since a restore recovers webhooks from it. */
export type Republish = (tx: Transaction, taskId: string, contactId: string) => void;

export interface Registry {
  /** Replaces any webhook of the task that has the same id. */
  add(tx: Transaction, call: RequestContext, task: TaskRow, webhook: Webhook): WebhookRow;
  backend: WebhookBackend;
}

const SETTINGS = ['keyId', 'protocolVersion', 'url', 'token', 'scheme', 'credentials', 'secret'] as const;

function viewOf({ id, taskId, url, scheme }: WebhookRow): WebhookView {
  return { id, taskId, url, ...(scheme !== null && { authentication: { scheme } }) };
}

function rowFor(
  call: RequestContext,
  task: Pick<TaskRow, 'seq' | 'id' | 'contactId'>,
  { id, url, token, authentication, secret }: Webhook,
): WebhookRow {
  return {
    seq: 0,
    taskSeq: task.seq,
    id,
    taskId: task.id,
    contactId: task.contactId,
    keyId: call.key?.record.id ?? null,
    protocolVersion: call.codec.version,
    url,
    token: token ?? null,
    scheme: authentication?.scheme ?? null,
    credentials: authentication?.credentials ?? null,
    secret: secret ?? null,
    removed: 0,
    version: 0,
    tombstonePayload: null,
  };
}

/** The webhook's `version` is stored as that of its removal. */
export function removeWebhook(tx: Transaction, webhook: WebhookRow): void {
  supersede(tx, webhook);
  tx.sql(
    'UPDATE webhooks SET removed = 1, version = ?, token = NULL, credentials = NULL, secret = NULL WHERE seq = ?',
  ).run(webhook.version, webhook.seq);
  tx.sql(
    `DELETE FROM webhooks WHERE seq IN
       (SELECT seq FROM webhooks WHERE taskSeq = ? AND removed ORDER BY version DESC LIMIT -1 OFFSET ?)`,
  ).run(webhook.taskSeq, LIMITS.webhooksPerTask);
}

export function createRegistry(
  core: TaskCore,
  scheduler: Scheduler,
  enqueue: EnqueueDelivery,
  onAdded: () => void,
  republish: Republish,
): Registry {
  const { store, clock, ownerEvents } = core;

  function remove(tx: Transaction, webhook: WebhookRow): void {
    removeWebhook(tx, { ...webhook, version: nextVersion(tx, webhook.taskSeq) });
    tx.afterCommit(() => ownerEvents.changed('deliveries', webhook.taskId));
  }

  function add(tx: Transaction, call: RequestContext, task: TaskRow, given: Webhook): WebhookRow {
    const webhook = rowFor(call, task, given);
    const others = webhooksForTask(store, task.seq);
    const existing = others.find(({ id }) => id === webhook.id);
    if (existing && SETTINGS.every((name) => existing[name] === webhook[name])) return existing;
    const isFull = !existing && others.length >= LIMITS.webhooksPerTask;
    // The relay has already acknowledged held mail, so a replayed webhook replaces the oldest instead of failing.
    if (isFull && !call.replay)
      throw new IntrayError(
        'invalid_params',
        `A task can have ${LIMITS.webhooksPerTask} webhooks. Delete one to add another.`,
      );
    const replaced = isFull ? others[0] : existing;
    if (replaced) remove(tx, replaced);

    webhook.version = nextVersion(tx, task.seq);
    webhook.seq = insertWebhook(tx, webhook);
    enqueue(tx, task, webhook);
    tx.afterCommit(onAdded);
    return webhook;
  }

  function find(task: TaskRow, webhookId: string): WebhookRow | undefined {
    return webhooksForTask(store, task.seq).find(({ id }) => id === webhookId);
  }

  function requireWebhook(task: TaskRow, webhookId: string): WebhookRow {
    const webhook = find(task, webhookId);
    if (!webhook)
      throw new IntrayError('not_found', 'The task has no such webhook. List its webhooks to see their ids.');
    return webhook;
  }

  /** A deleted task's webhook stays while a delivery is owed, and its caller can still replace or delete it. */
  function findLeftOver({ contact }: RequestContext, taskId: string, webhookId: string): number | undefined {
    return store
      .sql<number>(
        'SELECT seq FROM webhooks WHERE taskSeq IS NULL AND taskId = ? AND contactId = ? AND id = ?',
      )
      .pluck()
      .get(taskId, contact.id, webhookId);
  }

  const backend: WebhookBackend = {
    createWebhook: (call, taskId, given) =>
      store.write((tx) => {
        const leftOver = findLeftOver(call, taskId, given.id);
        if (leftOver === undefined) {
          const task = callersTask(core, call, taskId);
          republish(tx, task.id, task.contactId);
          return viewOf(add(tx, call, task, given));
        }
        const webhook = rowFor(call, { seq: 0, id: taskId, contactId: call.contact.id }, given);
        tx.sql(
          'UPDATE webhooks SET (keyId, dialect, url, token, scheme, credentials, secret) = (?, ?, ?, ?, ?, ?, ?) WHERE seq = ?',
        ).run(...SETTINGS.map((name) => webhook[name]), leftOver);
        return viewOf(webhook);
      }),

    listWebhooks: (call, taskId) => webhooksForTask(store, callersTask(core, call, taskId).seq).map(viewOf),

    deleteWebhook: (call, taskId, webhookId) =>
      store.write((tx) => {
        const leftOver = findLeftOver(call, taskId, webhookId);
        if (leftOver !== undefined) {
          tx.sql('DELETE FROM webhooks WHERE seq = ?').run(leftOver);
          return tx.afterCommit(() => ownerEvents.changed('deliveries', taskId));
        }
        const webhook = find(callersTask(core, call, taskId), webhookId);
        if (!webhook) return;
        remove(tx, webhook);
        republish(tx, webhook.taskId, webhook.contactId);
      }),

    listDeliveries(call, taskId, webhookId) {
      const { seq } = requireWebhook(callersTask(core, call, taskId), webhookId);
      return readLog(store, 'w.seq = ?', [seq], LIMITS.largestPageSize).map(({ delivery }) => delivery);
    },

    redeliver: (call, taskId, webhookId, deliveryId) =>
      store.write((tx) => {
        const task = callersTask(core, call, taskId);
        const webhook = requireWebhook(task, webhookId);
        const delivery = deliveryById(store, deliveryId);
        const logged = delivery?.webhookSeq === webhook.seq && loggedDelivery(store, delivery.seq);
        if (!logged)
          throw new IntrayError(
            'not_found',
            'The webhook has no such delivery. List its deliveries to see their ids.',
          );
        requireCurrent(store, delivery, webhook, task);
        const now = clock.now();
        // The webhook moves to the caller's current key, so that it works again if its first key was revoked.
        tx.sql('UPDATE webhooks SET keyId = ? WHERE seq = ?').run(call.key?.record.id ?? null, webhook.seq);
        tx.sql(`UPDATE deliveries SET state = 'pending', nextAttemptAt = ?, spent = 0 WHERE seq = ?`).run(
          now,
          delivery.seq,
        );
        tx.afterCommit(() => {
          scheduler.start(delivery.seq);
          ownerEvents.changed('deliveries', task.id);
        });
        return { ...logged, state: 'pending', nextAttemptAt: now };
      }),
  };

  return { add, backend };
}
