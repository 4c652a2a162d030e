// Exports every task as JSON Lines.
import Database from 'better-sqlite3';
import { concat, encode, type JsonText } from '../../a2a/codecs/json-text.ts';
import { taskJson } from '../../a2a/codecs/v1.ts';
import { MB } from '../../shared/limits.ts';
import { readPieces } from '../files/file-store.ts';
import { createStore, type Store } from '../../sqlite/store.ts';
import { newestSeq, type TaskRow } from '../tasks/rows.ts';
import { readSnapshot } from '../tasks/snapshots.ts';
import { readSummary } from '../tasks/views.ts';
import { type OnProgress, writeChunks } from './streams.ts';

export interface ExportOptions {
  inboxPath: string;
  exportPath: string;
}

/** A2A's `Task`, with what only the owner knows of it in its metadata. */
function jsonLineFor(store: Store, task: TaskRow): JsonText {
  const {
    agent,
    contact,
    bucket: folder,
    subject,
    labels,
    priority,
    createdAt,
    reminder,
  } = readSummary(store, task);
  const intray = {
    agent,
    contact: contact.name,
    folder,
    subject,
    labels,
    priority,
    createdAt: new Date(createdAt).toISOString(),
    ...(reminder && { remindAt: new Date(reminder.at).toISOString() }),
  };
  const snapshot = readSnapshot(store, task);
  const json = `${snapshot.json.slice(0, -1)},"metadata":${JSON.stringify({ intray })}}`;
  return concat(taskJson({ ...snapshot, json }), '\n');
}

/** Writes the tasks that exist now, oldest first, and returns how many there were. */
export async function exportTasks(
  { inboxPath, exportPath }: ExportOptions,
  onProgress: OnProgress,
): Promise<number> {
  const db = new Database(inboxPath, { readonly: true });
  const store = createStore(db, console);
  const lastSeq = newestSeq(store);
  let [doneSeq, count] = [0, 0];

  // Each step reads in a transaction of its own, since one long one would make the write-ahead log grow until the end.
  async function* nextLines(): AsyncGenerator<string> {
    let lines = '';
    const tasks = store.sql<TaskRow>('SELECT * FROM tasks WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT 200');
    const batch = tasks.all(doneSeq, lastSeq);
    if (batch.length === 0) doneSeq = lastSeq;
    for (const task of batch) {
      const line = jsonLineFor(store, task);
      [doneSeq, count] = [task.seq, count + 1];
      if (typeof line !== 'string')
        return yield* encode(concat(lines, line), { read: (file) => readPieces(store, file) });
      lines += line;
      if (lines.length > MB) break;
    }
    yield lines;
  }

  async function* chunks(): AsyncGenerator<string> {
    while (doneSeq < lastSeq) {
      db.exec('BEGIN');
      yield* nextLines();
      db.exec('COMMIT');
      onProgress(doneSeq / lastSeq);
    }
  }

  try {
    await writeChunks(exportPath, chunks());
    return count;
  } finally {
    db.close();
  }
}
