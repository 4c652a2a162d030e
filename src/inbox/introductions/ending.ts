// Ends a connection, and tells the other side on the due queue.
import { randomUUID } from 'node:crypto';
import { Failure } from '../../a2a/client/failure.ts';
import { backoff } from '../../shared/backoff.ts';
import { LIMITS } from '../../shared/limits.ts';
import type { Transaction } from '../../sqlite/store.ts';
import { createDueQueue } from '../core/due-queue.ts';
import { connectionOf, deleteConnection, introductionOf, partHistory } from '../directory/connections.ts';
import type { ConnectedMail } from '../outbox/connected-mail.ts';
import { unconnectedRemote } from '../outbox/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { type CallInbox, mayPass, RETRY, sendIntroduction } from './calls.ts';

/** A row of `endNotices`; the migration explains it. */
interface EndNotice {
  address: string;
  key: string | null;
  remoteTaskId: string | null;
  messageId: string;
  failures: number;
  expiresAt: number;
}

/** Ends the direction from the owner to the contact, and any introduction. */
export type EndConnection = (tx: Transaction, contactId: string) => void;

export function createEnding(core: TaskCore, callInbox: CallInbox, mail: ConnectedMail): EndConnection {
  const { store, clock } = core;
  const stop = new AbortController();

  /** Resolves to whether it is worth trying again. */
  async function deliver({ address, key, remoteTaskId, messageId }: EndNotice): Promise<boolean> {
    try {
      await callInbox({ address, key, signal: stop.signal }, async (inbox) =>
        remoteTaskId === null
          ? void (await sendIntroduction(inbox, messageId, 'This ends our connection.', { ended: true }))
          : void (await inbox.cancel(remoteTaskId)),
      );
      return false;
    } catch (error) {
      if (error instanceof Failure) return mayPass(error);
      throw error;
    }
  }

  const queue = createDueQueue(core, {
    table: 'endNotices',
    async run(seq) {
      const notice = store.sql<EndNotice>('SELECT * FROM endNotices WHERE seq = ?').get(seq);
      if (!notice) return;
      const mustRetry = clock.now() < notice.expiresAt && (await deliver(notice));
      if (stop.signal.aborted) return;
      await store.write((tx) =>
        mustRetry
          ? tx
              .sql('UPDATE endNotices SET failures = failures + 1, nextAttemptAt = ? WHERE seq = ?')
              .run(clock.now() + backoff(notice.failures, RETRY), seq)
          : tx.sql('DELETE FROM endNotices WHERE seq = ?').run(seq),
      );
    },
    wakeSql: 'UPDATE endNotices SET nextAttemptAt = :now WHERE nextAttemptAt > :now',
    onStop: () => stop.abort(),
  });

  function tell(tx: Transaction, address: string, key: string | null, remoteTaskId: string | null): void {
    const now = clock.now();
    tx.sql(
      'INSERT INTO endNotices (address, key, remoteTaskId, messageId, nextAttemptAt, expiresAt) VALUES (?, ?, ?, ?, ?, ?)',
    ).run(address, key, remoteTaskId, randomUUID(), now, now + LIMITS.introductionMs);
    tx.afterCommit(queue.rescan);
  }

  return (tx, contactId) => {
    const connection = connectionOf(tx, contactId);
    const introduction = introductionOf(tx, contactId);
    deleteConnection(tx, core, contactId);
    if (connection) {
      const { address, key, remoteId, isIntroduced, isProved } = connection;
      if (introduction?.state === 'asking' && introduction.remoteTaskId !== null)
        tell(tx, address, key, introduction.remoteTaskId);
      if (isIntroduced && key !== null) tell(tx, address, key, null);
      if (!isProved) partHistory(tx, connection);
      mail.end(tx, remoteId);
    }
    const joined = tx.sql<string>('SELECT DISTINCT address FROM contacts WHERE joinedTo = ?').pluck();
    for (const address of joined.all(contactId)) {
      const earlier = unconnectedRemote(tx, address);
      if (earlier?.usedAt) mail.end(tx, earlier.id);
    }
  };
}
