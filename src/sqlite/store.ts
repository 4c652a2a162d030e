// One SQLite connection with group commit: writes that are asked for together share one flush to disk.
import type Database from 'better-sqlite3';
import { IntrayError } from '../shared/errors.ts';
import type { Log } from '../shared/log.ts';
import { createStatementCache, type Query, type Statement } from './statements.ts';

/** What a function that only reads should ask for. Both a store and a transaction are one. */
export interface Reader {
  sql<Row = unknown>(source: string): Query<Row>;
}

/** The right to write. `Store.write` hands one to its work, and it is good until that work returns. */
export interface Transaction extends Reader {
  sql<Row = unknown>(source: string): Statement<Row>;
  /** Runs right after the commit, and not at all if the work is rolled back. */
  afterCommit(run: () => void): void;
}

export interface Store extends Reader {
  db: Database.Database;
  /** Runs many queries under one lock, which is most of what a short one costs. */
  read<Result>(work: () => Result): Result;
  /**
   * Runs synchronous work in a transaction, and settles once that is on disk. Work that is asked for
   * together shares a commit; each has a savepoint, so one that throws spoils no other.
   */
  write<Result>(work: (tx: Transaction) => Result): Promise<Result>;
  /** `write`, for bookkeeping that nobody waits on. A failure is logged. */
  writeLater(work: (tx: Transaction) => void): void;
  /** Hears of every commit. Returns the function that stops it. */
  onCommit(listener: () => void): () => void;
  /** Call it after each piece of a large transfer, which would fill the page cache with what nothing reads again. */
  emptyCache(): void;
  close(): void;
}

interface QueuedWrite {
  /** Returns the function that settles the write's promise, which must wait for the commit. */
  run(): () => void;
  fail(error: unknown): void;
}

/** `explain` turns the error of a failed write into the one that its caller gets. */
export function createStore(
  db: Database.Database,
  log: Log,
  explain: (error: unknown) => unknown = (error) => error,
): Store {
  const sql = createStatementCache(db, { mayWrite: true });
  const commitListeners = new Set<() => void>();
  let queue: QueuedWrite[] = [];
  /** Null between commits. */
  let hooks: (() => void)[] | null = null;

  function openHooks(): (() => void)[] {
    if (!hooks) throw new Error('A transaction was used after its work had returned.');
    return hooks;
  }

  const tx: Transaction = {
    sql(source) {
      openHooks();
      return sql(source);
    },
    afterCommit: (run) => void openHooks().push(run),
  };

  function runInSavepoint(queued: QueuedWrite): () => void {
    const earlierHooks = openHooks().length;
    sql('SAVEPOINT work').run();
    let settle: () => void;
    try {
      settle = queued.run();
    } catch (error) {
      // A full disk ends the whole transaction, not just this work.
      if (!db.inTransaction) throw error;
      sql('ROLLBACK TO work').run();
      openHooks().length = earlierHooks;
      settle = () => queued.fail(error);
    }
    sql('RELEASE work').run();
    return settle;
  }

  function commitQueue(): void {
    const writes = queue;
    if (writes.length === 0) return;
    queue = [];
    const afterCommit: (() => void)[] = (hooks = []);
    let settlers: (() => void)[];
    try {
      sql('BEGIN IMMEDIATE').run();
      settlers = writes.map(runInSavepoint);
      sql('COMMIT').run();
    } catch (error) {
      log.error({ err: error }, 'commit failed');
      if (db.inTransaction) sql('ROLLBACK').run();
      for (const queued of writes) queued.fail(error);
      return;
    } finally {
      hooks = null;
    }
    for (const hook of [...afterCommit, ...commitListeners]) {
      try {
        hook();
      } catch (error) {
        log.error({ err: error }, 'a listener failed after a commit');
      }
    }
    for (const settle of settlers) settle();
  }

  /** Under load, more requests have been read and are about to write. One more turn lets them share this flush. */
  function commitSoon(): void {
    if (queue.length > 1) setImmediate(commitQueue);
    else commitQueue();
  }

  function write<Result>(work: (tx: Transaction) => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (!db.open)
        throw new IntrayError('unavailable', 'Intray is shutting down.', { retryAfterSeconds: 5 });
      if (queue.length === 0) setImmediate(commitSoon);
      queue.push({
        run() {
          const result = work(tx);
          return () => resolve(result);
        },
        fail: (error) => reject(explain(error)),
      });
    });
  }

  return {
    db,
    sql: createStatementCache(db, { mayWrite: false }),
    read(work) {
      sql('SAVEPOINT reading').run();
      try {
        return work();
      } finally {
        if (db.inTransaction) sql('RELEASE reading').run();
      }
    },
    write,
    writeLater(work) {
      write(work).catch((error: unknown) => log.warn({ err: error }, 'bookkeeping was not stored'));
    },
    onCommit(listener) {
      commitListeners.add(listener);
      return () => commitListeners.delete(listener);
    },
    emptyCache() {
      if (db.open) db.pragma('shrink_memory');
    },
    close() {
      while (queue.length > 0) commitQueue();
      db.close();
    },
  };
}
