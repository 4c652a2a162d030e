// Keeps a final state from its caller until the relay has it, so that the relay never says anything else.
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import { SECOND } from '../../shared/clock.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { RelayLink } from '../core/gate.ts';
import type { DirectoryCore } from '../directory/directory.ts';
import type { TaskChange, TaskListener } from './changes.ts';

const RETRY_MS = 5 * SECOND;

export interface Endings {
  /** It must be listed before any listener that tells a caller of a change. */
  taskListener: TaskListener;
  /** Whether this contact's task has a final state that the relay has yet to confirm. */
  isUnconfirmed(contactId: string, taskId: string): boolean;
  /**
   * Resolves once the final state may be shown: the relay has it, or is out of reach and the showing is on record.
   * Read the task again afterwards, since a held cancel may have won meanwhile.
   */
  beforeShowing(contactId: string, taskId: string, signal?: AbortSignal): Promise<void>;
  /** Takes back one `beforeShowing`, after which nothing left this machine. */
  wasNotShown(tx: Transaction, taskId: string): void;
  /** Whether no caller can know of the task's final state, so that it may still be replaced. */
  isUnshown(tx: Transaction, contactId: string, taskId: string): boolean;
  /** Sets the function that is called when somebody is waiting for the relay's confirmation. */
  onAwaited(publishNow: () => void): void;
  /** Resolves once nothing is left that the present connection could confirm. */
  confirmed(): Promise<unknown>;
  /** Ends every wait, now and later, as if the relay were out of reach. */
  stopWaiting(): void;
}

export function createEndings({ store, clock, gate, lifecycle, directory, log }: DirectoryCore): Endings {
  const { sql } = store;
  /** Task ids by contact, as in the table. */
  const unconfirmed = new Map<string, Set<string>>();
  const waiters = new Map<string, Set<() => void>>();
  const confirming = new Map<string, Promise<void>>();
  const publicationWaiters = new Set<() => void>();
  let publishNow = (): void => {};
  let isStopping = false;

  const isUnconfirmed = (contactId: string, taskId: string): boolean =>
    unconfirmed.get(contactId)?.has(taskId) ?? false;

  const needsConfirming = ({ before, task, isRecovered }: TaskChange): boolean =>
    !isRecovered &&
    isTerminal(task.state) &&
    !(before && isTerminal(before.state)) &&
    task.direction === 'incoming' &&
    directory.hasRelay();

  function add(contactId: string, taskId: string): void {
    unconfirmed.set(contactId, (unconfirmed.get(contactId) ?? new Set<string>()).add(taskId));
  }

  function wake(taskIds: Iterable<string>): void {
    for (const taskId of taskIds) for (const recheck of waiters.get(taskId) ?? []) recheck();
  }

  /** Resolves once the relay has every change that is stored now, or the connection has closed. */
  function published(link: RelayLink): Promise<void> {
    const last = sql<[number, string]>('SELECT seq, taskId FROM relayJobs ORDER BY seq DESC').raw().get();
    return new Promise((resolve) => {
      function check(): void {
        const isLeft = last && sql('SELECT 1 FROM relayJobs WHERE seq = ? AND taskId = ?').get(...last);
        if (isLeft && gate.link() === link) return;
        publicationWaiters.delete(check);
        resolve();
      }
      publicationWaiters.add(check);
      check();
    });
  }

  async function forget(contactId: string, taskIds: string[]): Promise<void> {
    await store.write((tx) => {
      for (const id of taskIds) tx.sql('DELETE FROM unconfirmedEndings WHERE taskId = ?').run(id);
    });
    for (const id of taskIds) unconfirmed.get(contactId)?.delete(id);
    if (unconfirmed.get(contactId)?.size === 0) unconfirmed.delete(contactId);
    wake(taskIds);
  }

  async function confirmSome(contactId: string, link: RelayLink | null): Promise<void> {
    const taskIds = [...(unconfirmed.get(contactId) ?? [])];
    if (link) {
      await published(link);
      if (gate.link() !== link) return;
      // The relay may have acknowledged a cancel until the moment that it got the final state.
      if ((await link.collect(contactId)).includes(contactId)) throw new Error('Held mail is stuck.');
    }
    await forget(contactId, taskIds);
  }

  function confirm(contactId: string): void {
    const link = gate.link();
    if (confirming.has(contactId) || !unconfirmed.has(contactId) || isStopping) return;
    if (!link && directory.hasRelay()) return;
    const done = confirmSome(contactId, link).then(
      () => {
        confirming.delete(contactId);
        confirm(contactId);
      },
      (error: unknown) => {
        confirming.delete(contactId);
        log.info({ err: error }, 'the relay has not confirmed a final state');
        job.runBy(clock.now() + RETRY_MS);
      },
    );
    confirming.set(contactId, done);
  }

  const job = lifecycle.schedule('final states', () => {
    for (const contactId of unconfirmed.keys()) confirm(contactId);
    return Promise.resolve(null);
  });

  function checkPublication(): void {
    for (const check of publicationWaiters) check();
  }

  store.onCommit(checkPublication);
  gate.onChange(() => {
    checkPublication();
    wake(waiters.keys());
    job.runBy(0);
  });
  for (const row of sql<[string, string]>('SELECT contactId, taskId FROM unconfirmedEndings').raw().all())
    add(...row);

  async function nextChange(taskId: string, signal: AbortSignal | undefined): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const recheck = (): void => resolve();
    const all = (waiters.get(taskId) ?? new Set()).add(recheck);
    waiters.set(taskId, all);
    signal?.addEventListener('abort', recheck);
    await promise;
    signal?.removeEventListener('abort', recheck);
    if (all.delete(recheck) && all.size === 0) waiters.delete(taskId);
  }

  return {
    isUnconfirmed,
    onAwaited: (run) => void (publishNow = run),

    taskListener: {
      inTransaction(tx, change) {
        const { task, isRecovered, visibleToCaller } = change;
        // What was recovered came from the relay, which may have shown it.
        if (isRecovered && visibleToCaller)
          tx.sql('DELETE FROM unconfirmedEndings WHERE taskId = ?').run(task.id);
        if (!needsConfirming(change)) return;
        tx.sql('INSERT OR IGNORE INTO unconfirmedEndings (taskId, contactId) VALUES (?, ?)').run(
          task.id,
          task.contactId,
        );
      },
      afterCommit(change) {
        if (!needsConfirming(change)) return;
        const { task } = change;
        add(task.contactId, task.id);
        // The rest of this commit's endings share the round trip.
        queueMicrotask(() => confirm(task.contactId));
      },
    },

    async beforeShowing(contactId, taskId, signal) {
      while (isUnconfirmed(contactId, taskId)) {
        signal?.throwIfAborted();
        if (isStopping || gate.isOutOfReach())
          return store.write(
            (tx) =>
              void tx
                .sql('UPDATE unconfirmedEndings SET timesShown = timesShown + 1 WHERE taskId = ?')
                .run(taskId),
          );
        publishNow();
        await nextChange(taskId, signal);
      }
    },

    wasNotShown: (tx, taskId) =>
      void tx
        .sql('UPDATE unconfirmedEndings SET timesShown = timesShown - 1 WHERE taskId = ? AND timesShown > 0')
        .run(taskId),

    isUnshown: (tx, contactId, taskId) =>
      tx
        .sql('SELECT 1 FROM unconfirmedEndings WHERE taskId = ? AND contactId = ? AND timesShown = 0')
        .get(taskId, contactId) !== undefined,

    async confirmed() {
      while (confirming.size > 0) await Promise.all(confirming.values());
    },

    stopWaiting() {
      isStopping = true;
      wake(waiters.keys());
    },
  };
}
