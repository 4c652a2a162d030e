import type { Transaction } from '../../sqlite/store.ts';
import { markCardsChanged } from '../directory/agents.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { TaskListener } from '../tasks/changes.ts';
import { type Flag, isQuarantined } from '../tasks/rows.ts';
import { countEdit, Tokens } from './tokens.ts';

/** The row of `relay`; the migration explains the columns. */
export interface RelayRow {
  url: string;
  baseUrl: string;
  directoryDigest: string | null;
  serial: number | null;
  sweptSeq: number;
  mustRecover: Flag;
  outOfOffice: string | null;
}

/** Which relay this inbox uses. */
export interface Membership {
  /** As last committed. */
  get(): RelayRow | null;
  join(tx: Transaction, url: string, baseUrl: string): void;
  update(tx: Transaction, fields: Partial<RelayRow>): void;
  leave(tx: Transaction): void;
  /** Notes that the relay's record of a task is out of date. Does nothing without a relay. */
  addJob(tx: Transaction, taskId: string, contactId: string, heldId?: string): void;
  /** Like `addJob`, for a change that no task listener hears of, so it also starts the publisher. */
  republish(tx: Transaction, taskId: string, contactId: string): void;
  tokens: Tokens;
  taskListener: TaskListener;
  /** Sets the function that is called after a commit that leaves something to publish. */
  onUnpublished(publish: () => void): void;
}

export function createMembership({ store, directory, ownerEvents, clock, gate }: TaskCore): Membership {
  const { sql } = store;
  const read = (): RelayRow | null => sql<RelayRow>('SELECT * FROM relay').get() ?? null;
  let current: RelayRow | null = null;
  const tokens = new Tokens(store);
  let publishSoon = (): void => {};

  function refresh(): void {
    current = read();
    directory.setRelayBase(current?.baseUrl ?? null);
    gate.setHasRelay(current !== null);
    ownerEvents.changed('status');
  }

  function addressChanged(tx: Transaction): void {
    markCardsChanged(tx, clock.now());
    tx.afterCommit(refresh);
  }

  function addJob(tx: Transaction, taskId: string, contactId: string, heldId: string | null = null): void {
    if (current)
      tx.sql('INSERT INTO relayJobs (taskId, contactId, letterId) VALUES (?, ?, ?)').run(
        taskId,
        contactId,
        heldId,
      );
  }

  refresh();
  // The last token must end here, even if this start never reaches the relay.
  if (sql('SELECT 1 FROM relayTokens').get()) store.writeLater((tx) => tokens.save(tx));

  return {
    tokens,
    get: () => current,
    addJob,
    republish(tx, taskId, contactId) {
      addJob(tx, taskId, contactId);
      tx.afterCommit(publishSoon);
    },
    onUnpublished: (publish) => void (publishSoon = publish),
    taskListener: {
      inTransaction(tx, { before, task, visibleToCaller }) {
        if (!before || task.direction !== 'incoming') return;
        // A replica also records quarantine and flags, for recovery.
        const isRefiled = isQuarantined(before) !== isQuarantined(task) || before.flagged !== task.flagged;
        if (visibleToCaller || isRefiled) addJob(tx, task.id, task.contactId);
        if (!isRefiled) return;
        countEdit(tx);
        tx.afterCommit(publishSoon);
      },
      afterCommit(change) {
        tokens.countReceived(change);
        if (change.visibleToCaller) publishSoon();
      },
      beforeRemoval(tx, task) {
        if (task.direction === 'incoming') addJob(tx, task.id, task.contactId);
        tx.afterCommit(publishSoon);
      },
    },
    join(tx, url, baseUrl) {
      if (read()) tx.sql('UPDATE relay SET url = ?, baseUrl = ?').run(url, baseUrl);
      else tx.sql('INSERT INTO relay (url, baseUrl, sweptSeq) VALUES (?, ?, 0)').run(url, baseUrl);
      addressChanged(tx);
    },
    update(tx, fields) {
      const row = read();
      if (!row) return;
      tx.sql(
        'UPDATE relay SET directoryDigest = :directoryDigest, serial = :serial, sweptSeq = :sweptSeq, mustRecover = :mustRecover, outOfOffice = :outOfOffice',
      ).run({ ...row, ...fields });
      tx.afterCommit(refresh);
    },
    leave(tx) {
      for (const table of ['relay', 'relayJobs', 'relayCopies']) tx.sql(`DELETE FROM ${table}`).run();
      addressChanged(tx);
    },
  };
}
