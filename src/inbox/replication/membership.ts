import type { Core } from '../core.ts';

/** The row of `relay`; the migration explains the columns. */
export interface RelayRow {
  url: string;
  baseUrl: string;
  directoryDigest: string | null;
  serial: number | null;
  sweptSeq: number;
}

/** Which relay this inbox uses. All but `get` run inside `store.write`. */
export interface Membership {
  /** As last committed. */
  get(): RelayRow | null;
  join(url: string, baseUrl: string): void;
  update(fields: Partial<RelayRow>): void;
  leave(): void;
  /** Notes that the relay's record of a task is out of date. Does nothing without a relay. */
  addJob(taskId: string, contactId: string, letterId?: string): void;
}

export function createMembership({ store, directory, changes, ownerEvents, clock }: Core): Membership {
  const { sql } = store;
  const read = (): RelayRow | null => sql<RelayRow>('SELECT * FROM relay').get() ?? null;
  let current: RelayRow | null = null;

  function refresh(): void {
    current = read();
    directory.setRelayBase(current?.baseUrl ?? null);
    ownerEvents.changed('status');
  }

  /** Cards name the address. */
  function moved(): void {
    sql('UPDATE agents SET updatedAt = ?').run(clock.now());
    store.afterCommit(refresh);
  }

  function addJob(taskId: string, contactId: string, letterId: string | null = null): void {
    if (current) sql('INSERT INTO relayJobs VALUES (NULL, ?, ?, ?)').run(taskId, contactId, letterId);
  }

  refresh();
  changes.onChangeInTx(({ before, task, visibleToCaller }) => {
    if (before && visibleToCaller && task.bucket !== 'sent') addJob(task.id, task.contactId);
  });
  changes.beforeRemoval((task) => {
    if (task.bucket !== 'sent') addJob(task.id, task.contactId);
  });

  return {
    get: () => current,
    addJob,
    join(url, baseUrl) {
      if (read()) sql('UPDATE relay SET url = ?, baseUrl = ?').run(url, baseUrl);
      else sql('INSERT INTO relay VALUES (?, ?, NULL, NULL, 0)').run(url, baseUrl);
      moved();
    },
    update(fields) {
      const row = read();
      if (!row) return;
      const { directoryDigest, serial, sweptSeq } = { ...row, ...fields };
      sql('UPDATE relay SET directoryDigest = ?, serial = ?, sweptSeq = ?').run(
        directoryDigest,
        serial,
        sweptSeq,
      );
      store.afterCommit(refresh);
    },
    leave() {
      store.db.exec('DELETE FROM relay; DELETE FROM relayJobs; DELETE FROM relayCopies');
      moved();
    },
  };
}
