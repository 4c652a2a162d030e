// Notes are files beside the inbox. A backup carries them in a table that only its copy of the database has.
import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import Database from 'better-sqlite3';
import { noteNames, notesFolder } from '../core/notes-folder.ts';

export async function packNotes(home: string, copyPath: string): Promise<void> {
  const db = new Database(copyPath);
  try {
    db.exec(
      'BEGIN; CREATE TABLE backupNotes (agentId TEXT NOT NULL, name TEXT NOT NULL, bytes BLOB NOT NULL)',
    );
    const insert = db.prepare('INSERT INTO backupNotes VALUES (?, ?, ?)');
    for (const agentId of db.prepare<[], string>('SELECT id FROM agents').pluck().all()) {
      const folder = notesFolder(home, agentId);
      for await (const name of noteNames(folder)) {
        const path = join(folder, name);
        if (statSync(path, { throwIfNoEntry: false })?.isFile())
          insert.run(agentId, name, await readFile(path));
      }
    }
    db.exec('COMMIT');
  } finally {
    db.close();
  }
}

/** Another system may have allowed a name that this one does not, and no name may lead out of its folder. */
function safeSegment(segment: string): string {
  return segment.replace(/^\.+$/, '_').replaceAll(sep === '/' ? /[/\0]/g : /[/\\<>:"|?*\p{Cc}]/gu, '_');
}

/** An agent that has a folder here keeps it as it is, so that no old price or deleted note comes back. */
export function unpackNotes(home: string, copyPath: string): void {
  const db = new Database(copyPath);
  try {
    if (!db.prepare(`SELECT 1 FROM sqlite_schema WHERE name = 'backupNotes'`).get()) return;
    const notesOf = db.prepare<[string], { name: string; bytes: Buffer }>(
      'SELECT name, bytes FROM backupNotes WHERE agentId = ?',
    );
    for (const agentId of db.prepare<[], string>('SELECT DISTINCT agentId FROM backupNotes').pluck().all()) {
      const folder = notesFolder(home, safeSegment(agentId));
      if (existsSync(folder)) continue;
      const partial = `${folder}.partial`;
      rmSync(partial, { recursive: true, force: true });
      for (const { name, bytes } of notesOf.iterate(agentId)) {
        const path = join(partial, ...name.split('/').map(safeSegment));
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, bytes, { flush: true });
      }
      renameSync(partial, folder);
    }
    db.exec('PRAGMA secure_delete = ON; DROP TABLE backupNotes');
  } finally {
    db.close();
  }
}
