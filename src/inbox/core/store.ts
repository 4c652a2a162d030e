import Database from 'better-sqlite3';
import type { Log } from '../../shared/log.ts';
import { IntrayError } from '../../shared/errors.ts';

export interface Store {
  db: Database.Database;
  /** The prepared statement for this SQL, kept for the next call. */
  sql<Row = unknown>(source: string): Database.Statement<unknown[], Row>;
  /** Runs many queries under one lock, which is most of what a short one costs. */
  read<Result>(work: () => Result): Result;
  /**
   * Runs synchronous work in a transaction, and settles once that is on disk. Work that is asked for
   * in one turn of the event loop shares a commit; each has a savepoint, so one that throws spoils no other.
   */
  write<Result>(work: () => Result): Promise<Result>;
  /** `write`, for bookkeeping that nobody waits on. A failure is logged. */
  writeLater(work: () => void): void;
  /** From inside `write`: runs right after the commit, and not at all if the work is rolled back. */
  afterCommit(run: () => void): void;
  /** Hears of every commit. Returns the function that stops it. */
  onCommit(listener: () => void): () => void;
  close(): void;
}

interface Job {
  /** Returns what is left to do after the commit. */
  run(): () => void;
  fail(error: unknown): void;
}

const STORAGE_FAULTS: [RegExp, string][] = [
  [/^SQLITE_FULL/, "The inbox's disk is full"],
  [/^SQLITE_(?:READONLY|CANTOPEN|PERM)/, "The inbox's folder cannot be written to"],
  [/^SQLITE_IOERR/, "The inbox's disk is full or failing"],
  [/^SQLITE_(?:CORRUPT|NOTADB)/, "The inbox's database is damaged"],
];

/** A fault of the disk as a refusal that names it; any other error as it is. */
export function explainStorageFault(error: unknown): unknown {
  if (!(error instanceof Database.SqliteError)) return error;
  const cause = STORAGE_FAULTS.find(([code]) => code.test(error.code))?.[1];
  return cause
    ? new IntrayError('unavailable', `${cause}, so nothing was stored. Try again later.`, {
        retryAfterSeconds: 60,
      })
    : error;
}

/**
 * SQLite looks at the value of a bare parameter in a LIMIT or an equality, and so plans the statement
 * afresh on every run, at five times the cost of a lookup. A unary plus hides it, and changes no value.
 */
function plannedOnce(source: string): string {
  return source.replaceAll(/'[^']*'|--.*|(\?|[:@]\w+)/g, (text, parameter) =>
    parameter ? `+${text}` : text,
  );
}

export function createStore(db: Database.Database, log: Log): Store {
  const statements = new Map<string, Database.Statement>();
  const commitListeners = new Set<() => void>();
  let queue: Job[] = [];
  let hooks: (() => void)[] = [];

  function sql<Row>(source: string): Database.Statement<unknown[], Row> {
    let statement = statements.get(source);
    if (!statement) statements.set(source, (statement = db.prepare(plannedOnce(source))));
    return statement as Database.Statement<unknown[], Row>;
  }

  function runInSavepoint(job: Job): () => void {
    const earlierHooks = hooks.length;
    sql('SAVEPOINT job').run();
    let finish: () => void;
    try {
      finish = job.run();
    } catch (error) {
      // A full disk ends the whole transaction, not just this job.
      if (!db.inTransaction) throw error;
      sql('ROLLBACK TO job').run();
      hooks.length = earlierHooks;
      finish = () => job.fail(error);
    }
    sql('RELEASE job').run();
    return finish;
  }

  function commitQueue(): void {
    const jobs = queue;
    if (jobs.length === 0) return;
    queue = [];
    hooks = [];
    let finishes: (() => void)[];
    try {
      sql('BEGIN IMMEDIATE').run();
      finishes = jobs.map(runInSavepoint);
      sql('COMMIT').run();
    } catch (error) {
      log.error({ err: error }, 'commit failed');
      if (db.inTransaction) sql('ROLLBACK').run();
      for (const job of jobs) job.fail(error);
      return;
    }
    for (const hook of [...hooks.splice(0), ...commitListeners]) {
      try {
        hook();
      } catch (error) {
        log.error({ err: error }, 'a listener failed after a commit');
      }
    }
    for (const finish of finishes) finish();
  }

  function write<Result>(work: () => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (!db.open)
        throw new IntrayError('unavailable', 'Intray is shutting down.', { retryAfterSeconds: 5 });
      if (queue.length === 0) setImmediate(commitQueue);
      queue.push({
        run() {
          const result = work();
          return () => resolve(result);
        },
        fail: (error) => reject(explainStorageFault(error)),
      });
    });
  }

  return {
    db,
    sql,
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
    afterCommit(run) {
      hooks.push(run);
    },
    onCommit(listener) {
      commitListeners.add(listener);
      return () => commitListeners.delete(listener);
    },
    close() {
      while (queue.length > 0) commitQueue();
      db.close();
    },
  };
}
