// One attempt at one delivery: prepare, call, record.
import { KB, LIMITS } from '../../shared/limits.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { GuardedClient } from '../../shared/http/guarded-client.ts';
import { explainFailure, isOffline, neverConnected, retryAfterMs } from '../../shared/http/network-errors.ts';
import { bodyFor, type WebhookPayload } from './body.ts';
import { afterAttempt, type AttemptResult } from './retry-policy.ts';
import { headersFor } from './request.ts';
import { deliveryBySeq, type DeliveryRow, webhookBySeq, type WebhookRow } from './rows.ts';

/** An attempt's timeout is extended by the time that its body would take to send at this rate. */
const SLOW_UPLOAD_BYTES_PER_SECOND = 128 * KB;

export interface RecordedAttempt {
  result: AttemptResult;
  /** The delivery after this attempt. */
  delivery: DeliveryRow;
}

export interface Attempts {
  /** Gives null, and leaves the delivery unchanged, if there was nothing to send or Intray stopped meanwhile. */
  make(seq: number, isScheduled: boolean): Promise<RecordedAttempt | null>;
  abortAll(): void;
}

function errorFor(status: number): string | null {
  if (status >= 200 && status < 300) return null;
  const isRedirect = status >= 300 && status < 400;
  return `The receiver answered HTTP ${status}${isRedirect ? ', a redirect, which is never followed' : ''}.`;
}

export function createAttempts(core: TaskCore, client: GuardedClient, payloadOf: WebhookPayload): Attempts {
  const { store, clock, settings, ownerEvents, lifecycle, endings, reserve } = core;
  const inFlight = new Set<AbortController>();
  /** Deliveries that arrived, though the disk could not take the record of it. They are not sent again. */
  const unrecorded = new Map<string, AttemptResult>();
  let isStopped = false;
  let wakes = 0;
  lifecycle.onWake(() => void (wakes += 1));

  /** Whoever had a stolen key must not go on getting replies through a webhook that they added. */
  function reasonToWithhold({ contactId, taskSeq, keyId }: WebhookRow): string | undefined {
    return store
      .sql<string>(
        `SELECT 'its sender is blocked' FROM contacts WHERE trust = 'blocked'
           AND id IN (?, (SELECT contactId FROM strangers WHERE taskSeq = ?))
         UNION ALL SELECT 'the key that added this webhook was revoked' FROM keys WHERE id = ? AND revokedAt NOT NULL`,
      )
      .pluck()
      .get(contactId, taskSeq, keyId);
  }

  async function call(delivery: DeliveryRow, webhook: WebhookRow): Promise<AttemptResult> {
    const at = clock.now();
    const wakesBefore = wakes;
    const ended = (
      kind: AttemptResult['kind'],
      status: number | null,
      error: string | null,
    ): AttemptResult => ({
      kind,
      attempt: { at, durationMs: Math.max(clock.now() - at, 0), status, error },
    });
    const controller = new AbortController();
    let cancelDeadline: (() => void) | undefined;
    inFlight.add(controller);
    try {
      const body = await bodyFor(core, payloadOf, webhook, delivery);
      controller.signal.throwIfAborted();
      const allowedMs =
        LIMITS.webhookAttemptMs + Math.floor(body.bytes / SLOW_UPLOAD_BYTES_PER_SECOND) * SECOND;
      cancelDeadline = clock.after(allowedMs, () =>
        controller.abort(new IntrayError('unavailable', `No answer came within ${allowedMs / SECOND} s.`)),
      );
      const { status, retryAfter } = await client.post(
        webhook.url,
        {
          headers: await headersFor(webhook, delivery.id, body, at),
          body: body.read(),
          signal: controller.signal,
        },
        settings.get().allowedWebhookHosts,
      );
      const error = errorFor(status);
      if (error === null) return ended('delivered', status, null);
      return { ...ended('failed', status, error), retryAfterMs: retryAfterMs(retryAfter, clock.now()) };
    } catch (error) {
      // A wake during the attempt means that the laptop slept or changed networks, so the receiver is not at fault.
      const cause = explainFailure(error);
      const result =
        !isOffline(error) && wakes === wakesBefore
          ? ended('failed', null, cause)
          : ended('offline', null, `${cause} The inbox seems to be offline, so this try is not counted.`);
      return { ...result, isUnsent: neverConnected(error), steadyAt: core.steadyClock.now() };
    } finally {
      cancelDeadline?.();
      inFlight.delete(controller);
    }
  }

  function record(
    tx: Transaction,
    seq: number,
    webhook: WebhookRow,
    result: AttemptResult,
    isScheduled: boolean,
  ): RecordedAttempt | null {
    if (result.isUnsent) endings.wasNotShown(tx, webhook.taskId);
    // Read again: it may have been superseded or deleted during the call.
    const before = deliveryBySeq(store, seq);
    if (!before) return null;
    const delivery = afterAttempt(before, result, clock.now(), isScheduled);
    const { state, nextAttemptAt, attemptCount, offlineSince, attempts } = delivery;
    tx.sql(
      'UPDATE deliveries SET state = ?, nextAttemptAt = ?, spent = ?, offlineSince = ?, attempts = ? WHERE seq = ?',
    ).run(state, nextAttemptAt, attemptCount, offlineSince, attempts, seq);
    // The webhook of a deleted task is kept only until its last delivery ends.
    if (state !== 'pending')
      tx.sql('DELETE FROM webhooks WHERE seq = ? AND taskSeq IS NULL').run(webhook.seq);
    tx.afterCommit(() => ownerEvents.changed('deliveries', webhook.taskId));
    return { result, delivery };
  }

  function sendable(
    seq: number,
    isScheduled: boolean,
  ): { delivery: DeliveryRow; webhook: WebhookRow } | null {
    const delivery = deliveryBySeq(store, seq);
    const webhook = delivery && webhookBySeq(store, delivery.webhookSeq);
    if (isStopped || !webhook || delivery.state === 'superseded') return null;
    return isScheduled && delivery.state !== 'pending' ? null : { delivery, webhook };
  }

  async function resultOf(
    seq: number,
    { contactId, taskId }: WebhookRow,
    isScheduled: boolean,
  ): Promise<AttemptResult | null> {
    const mustWait = endings.isUnconfirmed(contactId, taskId);
    if (mustWait) await endings.beforeShowing(contactId, taskId);
    const current = sendable(seq, isScheduled);
    const reason = current && isScheduled && reasonToWithhold(current.webhook);
    if (current && !reason) return call(current.delivery, current.webhook);
    if (mustWait) await store.write((tx) => endings.wasNotShown(tx, taskId));
    if (!reason) return null;
    return {
      kind: 'withheld',
      attempt: { at: clock.now(), durationMs: 0, status: null, error: `Not sent: ${reason}.` },
    };
  }

  return {
    async make(seq, isScheduled) {
      const found = sendable(seq, isScheduled);
      if (!found) return null;
      const { delivery, webhook } = found;
      const result = unrecorded.get(delivery.id) ?? (await resultOf(seq, webhook, isScheduled));
      if (!result || (isStopped && result.attempt.status === null)) return null;
      if (result.kind === 'delivered') unrecorded.set(delivery.id, result);
      const write = (): Promise<RecordedAttempt | null> =>
        store.write((tx) => record(tx, seq, webhook, result, isScheduled));
      const recorded = await write().catch(() => (reserve.makeRoom(), write()));
      unrecorded.delete(delivery.id);
      return recorded;
    },
    abortAll() {
      isStopped = true;
      for (const controller of inFlight) controller.abort();
    },
  };
}
