// Writes the search index, on the worker thread.
import Database from 'better-sqlite3';
import { documentOf, tagOf } from './document.ts';
import { type Shard, SHARD_AT, tableOf } from './index-file.ts';
import { NO_TASKS, withTasks } from './task-ranges.ts';
import { tokensOf } from '../../shared/words.ts';

/** About 8,000 short messages. */
const SHARD_WEIGHT = 3_000_000;
const BATCH_CHARACTERS = 2_000_000;
const ENTRY_WEIGHT = 50;
const UNMERGED_BATCHES = 16;
/** How long a deletion, or quitting, may have to wait for the indexing of a backlog. */
const ADD_SLICE_MS = 250;
const NO_END = Number.MAX_SAFE_INTEGER;

export interface Writer {
  /** Indexes new entries for a while, and tells whether more are waiting. */
  add(): boolean;
  /** Clears the index of deleted entries, from this one up to the one that it returns. */
  purge(seq: number): number;
  close(): void;
}

type Row = [
  seq: number,
  at: number,
  message: string,
  subject: string,
  contactId: string,
  agentId: string,
  taskSeq: number,
];

export function openWriter(inboxPath: string, indexPath: string): Writer {
  const inbox = new Database(inboxPath, { readonly: true });
  const index = new Database(indexPath, { fileMustExist: true });
  // Each page is read once, so a cache would only hold memory.
  inbox.pragma('cache_size = 64');
  index.exec('PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA cache_size = -4000');

  const shardAt = index.prepare<[number], Shard>(SHARD_AT);
  const save = index.prepare<Shard>(
    `REPLACE INTO shards (firstSeq, lastSeq, weight, earliest, latest, batches, taskRanges)
     VALUES (:firstSeq, :lastSeq, :weight, :earliest, :latest, :batches, :taskRanges)`,
  );
  const messages = inbox
    .prepare<[number, number], Row>(
      `SELECT entries.seq, at, message, subject, contactId, agentId, taskSeq
       FROM entries CROSS JOIN tasks ON tasks.seq = taskSeq
       WHERE entries.seq > ? AND entries.seq <= ? AND message NOT NULL ORDER BY entries.seq`,
    )
    .raw();

  /** Read in one go, since the inbox's log cannot be emptied while it is being read. */
  function readBatch(afterSeq: number, lastSeq: number): Row[] {
    const rows: Row[] = [];
    let characters = 0;
    for (const row of messages.iterate(afterSeq, lastSeq)) {
      rows.push(row);
      characters += row[2].length;
      if (characters >= BATCH_CHARACTERS) break;
    }
    return rows;
  }

  function create(firstSeq: number): Shard {
    const shard = {
      firstSeq,
      lastSeq: firstSeq - 1,
      weight: 0,
      earliest: NO_END,
      latest: 0,
      batches: 0,
      taskRanges: NO_TASKS,
    };
    const table = tableOf(shard);
    // FTS5's own merging would rewrite each word several times during a burst.
    index.exec(`
      CREATE VIRTUAL TABLE ${table} USING fts5 (text, content = '', columnsize = 0, tokenize = ascii);
      INSERT INTO ${table} (${table}, rank) VALUES ('automerge', 0), ('crisismerge', 64), ('hashsize', 4000000);
    `);
    return shard;
  }

  function insert(shard: Shard, rows: Row[]): void {
    const statement = index.prepare(`INSERT INTO ${tableOf(shard)} (rowid, text) VALUES (?, ?)`);
    for (const [seq, at, message, subject, contactId, agentId] of rows) {
      const tokens = tokensOf(documentOf(message, subject).text);
      statement.run(seq, `${tokens} ${tagOf(contactId)} ${tagOf(agentId)}`);
      shard.lastSeq = seq;
      shard.weight += ENTRY_WEIGHT + Math.max(tokens.length, message.length / 8);
      shard.earliest = Math.min(shard.earliest, at);
      shard.latest = Math.max(shard.latest, at);
    }
    shard.taskRanges = withTasks(
      shard.taskRanges,
      rows.map((row) => row[6]),
    );
    shard.batches += 1;
  }

  /** Afterwards a lookup in the shard is a single seek. */
  function merge(shard: Shard): void {
    index.exec(`INSERT INTO ${tableOf(shard)} (${tableOf(shard)}) VALUES ('optimize')`);
    shard.batches = 0;
  }

  const addBatch = index.transaction((): boolean => {
    const last = shardAt.get(NO_END);
    const rows = readBatch(last?.lastSeq ?? 0, NO_END);
    if (!rows[0]) return false;
    const shard = last && last.weight < SHARD_WEIGHT ? last : create(rows[0][0]);
    insert(shard, rows);
    if (shard.weight >= SHARD_WEIGHT || shard.batches >= UNMERGED_BATCHES) merge(shard);
    save.run(shard);
    return rows.reduce((characters, row) => characters + row[2].length, 0) >= BATCH_CHARACTERS;
  });

  // Deleting rows from FTS5 would leave their words, or the starts of them, in the file.
  const rebuild = index.transaction((old: Shard): void => {
    index.exec(`DROP TABLE ${tableOf(old)}; DELETE FROM shards WHERE firstSeq = ${old.firstSeq}`);
    let rows = readBatch(old.firstSeq - 1, old.lastSeq);
    if (rows.length === 0) return;
    const shard = create(old.firstSeq);
    for (; rows.length > 0; rows = readBatch(shard.lastSeq, old.lastSeq)) insert(shard, rows);
    merge(shard);
    save.run({ ...shard, lastSeq: old.lastSeq });
  });

  const beforeNextShard = index
    .prepare<[number], number | null>('SELECT min(firstSeq) - 1 FROM shards WHERE firstSeq > ?')
    .pluck();

  return {
    add() {
      const until = performance.now() + ADD_SLICE_MS;
      while (addBatch()) if (performance.now() > until) return true;
      return false;
    },
    purge(seq) {
      const shard = shardAt.get(seq);
      if (shard && seq <= shard.lastSeq) rebuild(shard);
      // The WAL still holds the old pages. Truncating it also makes the rebuild durable before the pending delete is removed.
      if (index.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) !== 0)
        throw new Error('Another program is reading the search index.');
      return beforeNextShard.get(seq) ?? NO_END;
    },
    close() {
      index.close();
      inbox.close();
    },
  };
}
