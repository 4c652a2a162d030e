// Exports every task as JSON Lines.
import Database from 'better-sqlite3';
import { MB } from '../../shared/limits.ts';
import { createStore, type Store } from '../../sqlite/store.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { readSnapshot } from '../tasks/snapshots.ts';
import { readSummary } from '../tasks/views.ts';
import { type OnProgress, writeChunks } from './streams.ts';

export interface ExportOptions {
  inboxPath: string;
  exportPath: string;
}

/** A2A's `Task`, with what only the owner knows of it in its metadata. */
function jsonLineFor(store: Store, task: TaskRow): string {
  const { agent, contact, bucket: folder, subject, createdAt } = readSummary(store, task);
  const intray = {
    agent,
    contact: contact.name,
    folder,
    subject,
    createdAt: new Date(createdAt).toISOString(),
  };
  return `${readSnapshot(store, task).json.slice(0, -1)},"metadata":${JSON.stringify({ intray })}}\n`;
}

/** Writes the tasks that exist now, oldest first, and returns how many there were. */
export async function exportTasks(
  { inboxPath, exportPath }: ExportOptions,
  onProgress: OnProgress,
): Promise<number> {
  const db = new Database(inboxPath, { readonly: true });
  const store = createStore(db, console);
  const lastSeq = store.sql<number | null>('SELECT max(seq) FROM tasks').pluck().get() ?? 0;
  let [doneSeq, count] = [0, 0];

  // Reads are kept short, since one long transaction would make the write-ahead log grow until the export ends.
  const nextLines = db.transaction((): string => {
    let lines = '';
    const tasks = store.sql<TaskRow>('SELECT * FROM tasks WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT 200');
    for (const task of tasks.all(doneSeq, lastSeq)) {
      lines += jsonLineFor(store, task);
      [doneSeq, count] = [task.seq, count + 1];
      if (lines.length > MB) break;
    }
    return lines;
  });

  function* chunks(): Generator<string> {
    for (let lines = nextLines(); lines !== ''; lines = nextLines()) {
      yield lines;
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
