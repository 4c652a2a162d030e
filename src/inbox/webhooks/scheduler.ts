// Runs deliveries on the due queue, with limits that let a dead receiver delay only its own deliveries.
import type { Limit } from '../../shared/keyed-semaphore.ts';
import { KB } from '../../shared/limits.ts';
import { createDueQueue } from '../core/due-queue.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Attempts, RecordedAttempt } from './attempt.ts';
import type { DeliveryRow } from './rows.ts';

/** Requests in flight. A receiver gains a permit with each response, and drops to one when it does not respond. */
const AT_ONCE = { newReceiver: 2, receiver: 64, host: 64, contact: 256, all: 512 };
/** A large body takes much of the upload bandwidth and, unless it consists of files, much memory. */
const LARGE = { bytes: 256 * KB, host: 2, all: 8 };

export interface Scheduler {
  /** Starts a delivery that a commit has just made due. */
  start(seq: number): void;
  /** The owner's manual retry. It uses up no attempt, skips the queue and ignores the pause setting. */
  attemptNow(delivery: DeliveryRow): Promise<RecordedAttempt | null>;
}

/** One request at a time for each webhook, so that a question never arrives after the reply that followed it. */
const webhookLimit = (webhookSeq: number): Limit => [`webhook ${webhookSeq}`, 1];

export function createScheduler(core: TaskCore, attempts: Attempts): Scheduler {
  async function run(seq: number): Promise<void | 'held back'> {
    const delivery = core.store
      .sql<{ webhookSeq: number; contactId: string; url: string; bytes: number }>(
        `SELECT d.webhookSeq, w.contactId, w.url, coalesce(tasks.bytes, 0) AS bytes
         FROM deliveries d JOIN webhooks w ON w.seq = d.webhookSeq LEFT JOIN tasks ON tasks.seq = w.taskSeq
         WHERE d.seq = ?`,
      )
      .get(seq);
    if (!delivery) return;
    const { webhookSeq, contactId, url, bytes } = delivery;
    if (!queue.mayRun(contactId)) return 'held back';
    const host = URL.parse(url)?.host;
    let hasResponded = false;
    const resize = (permits: number): number => (hasResponded ? Math.min(permits + 1, AT_ONCE.receiver) : 1);
    const limits: Limit[] = [
      [`receiver ${url.replace(/[?#].*/s, '')}`, AT_ONCE.newReceiver, resize],
      webhookLimit(webhookSeq),
    ];
    if (bytes > LARGE.bytes) limits.push([`large ${host}`, LARGE.host], ['large', LARGE.all]);
    limits.push(
      [`host ${host}`, AT_ONCE.host],
      [`contact ${contactId}`, AT_ONCE.contact],
      ['all', AT_ONCE.all],
    );
    await queue.withPermits(limits, async () => {
      const recorded = queue.mayRun(contactId) ? await attempts.make(seq, true) : null;
      hasResponded = recorded?.result.attempt.status !== null;
    });
  }

  const queue = createDueQueue(core, {
    table: 'deliveries',
    run,
    isGated: true,
    wakeSql:
      'UPDATE deliveries SET nextAttemptAt = :now WHERE nextAttemptAt > :now AND offlineSince NOT NULL',
    onStop: attempts.abortAll,
  });

  return {
    start: queue.start,
    attemptNow: ({ seq, webhookSeq }) =>
      queue.withPermits([webhookLimit(webhookSeq)], () => attempts.make(seq, false)),
  };
}
