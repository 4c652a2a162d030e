import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { hashKey } from '../../shared/key-hash.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { isDamage, openIndex, removeIndex, type Shard, SHARD_AT, tableOf } from './index-file.ts';
import type { IndexCommand } from './index.worker.ts';

export interface IndexReader {
  shardAt(seq: number): Shard | undefined;
  /** The entries that match an FTS5 query, oldest first. */
  lookUp(shard: Shard, match: string): number[];
}

/** The index file: read on this thread, and written by a worker so that intake pays nothing for it. */
export interface WordIndex {
  /** Reads one state of the index. While it cannot be read, it looks empty. */
  read<Result>(work: (reader: IndexReader) => Result): Result;
  /** Sends a command to the worker. Commands run one at a time. */
  send<Result>(command: IndexCommand): Promise<Result>;
  close(): Promise<void>;
}

const EMPTY: IndexReader = { shardAt: () => undefined, lookUp: () => [] };

function readerOf(db: Database.Database): WordIndex['read'] {
  const shardAt = db.prepare<[number], Shard>(SHARD_AT);
  const lookUps = new Map<string, Database.Statement<[string], string>>();
  const reader: IndexReader = {
    shardAt: (seq) => shardAt.get(seq),
    lookUp(shard, match) {
      const table = tableOf(shard);
      // As JSON, thousands of numbers cross from SQLite quicker than as rows.
      const statement =
        lookUps.get(table) ??
        db.prepare<[string], string>(`SELECT json_group_array(rowid) FROM ${table} (?)`).pluck();
      lookUps.set(table, statement);
      return JSON.parse(statement.get(match) ?? '[]') as number[];
    },
  };
  return db.transaction((work: (reader: IndexReader) => unknown) => work(reader)) as WordIndex['read'];
}

/** `onDamage` is called when the index is found damaged. The next command rebuilds it. */
export function createWordIndex({ store, identity, log }: TaskCore, onDamage: () => void): WordIndex {
  const inboxPath = store.db.name;
  const indexPath = `${inboxPath}-search`;
  let opened: { db: Database.Database; read: WordIndex['read'] } | undefined;
  let isDamaged = false;
  let thread: { worker: Worker; ended: Promise<unknown> } | undefined;
  let lastCommand: Promise<unknown> = Promise.resolve();

  function open(): void {
    const newestSeq = store
      .sql<number>(`SELECT seq FROM sqlite_sequence WHERE name = 'entries'`)
      .pluck()
      .get();
    const stamp = hashKey(`${identity.idSecret} ${identity.epoch}`);
    const db = openIndex(indexPath, { stamp, newestSeq: newestSeq ?? 0 });
    opened = { db, read: readerOf(db) };
  }

  async function shut(): Promise<void> {
    thread?.worker.postMessage({ do: 'close' } satisfies IndexCommand);
    await thread?.ended;
    opened?.db.close();
    opened = thread = undefined;
  }

  function startThread(): NonNullable<typeof thread> {
    const worker = new Worker(new URL('./index.worker.ts', import.meta.url), {
      workerData: { inboxPath, indexPath },
      // The worker makes only short-lived strings, and V8 would otherwise keep 48 MB for them.
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
    // `execute` reports the error to the command's sender.
    worker.on('error', () => {});
    return { worker, ended: new Promise((resolve) => worker.once('exit', resolve)) };
  }

  async function execute(command: IndexCommand): Promise<unknown> {
    if (isDamaged) {
      await shut();
      removeIndex(indexPath);
      isDamaged = false;
    }
    if (!opened) open();
    const { worker, ended } = (thread ??= startThread());
    try {
      worker.postMessage(command);
      return (await once(worker, 'message'))[0];
    } catch (error) {
      await ended;
      thread = undefined;
      isDamaged ||= isDamage((error as NodeJS.ErrnoException).code);
      throw error;
    }
  }

  try {
    open();
  } catch (error) {
    log.warn({ err: error }, 'the search index cannot be opened, so searches read the messages');
  }

  return {
    read(work) {
      if (!opened || isDamaged) return work(EMPTY);
      try {
        return opened.read(work);
      } catch (error) {
        if (!(error instanceof Database.SqliteError && isDamage(error.code))) throw error;
        log.warn({ err: error }, 'the search index is damaged and will be made again');
        isDamaged = true;
        onDamage();
        return work(EMPTY);
      }
    },
    send<Result>(command: IndexCommand) {
      const done = lastCommand.then(() => execute(command));
      lastCommand = done.catch(() => {});
      return done as Promise<Result>;
    },
    close: () => lastCommand.then(shut),
  };
}
