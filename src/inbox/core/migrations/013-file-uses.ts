import type Database from 'better-sqlite3';

const SCHEMA = `
-- What refers to a file: a task's messages, its draft, its pending answer, a composer, or a caller's upload.
CREATE TABLE fileUses (
  fileId INTEGER NOT NULL REFERENCES files,
  holder TEXT NOT NULL,
  taskSeq INTEGER REFERENCES tasks ON DELETE CASCADE,
  name TEXT,
  mediaType TEXT
) STRICT;
CREATE INDEX usesByFile ON fileUses (fileId);
CREATE INDEX usesByHolder ON fileUses (taskSeq, holder);

INSERT INTO fileUses SELECT id, 'message', taskSeq, name, mediaType FROM files WHERE taskSeq NOT NULL;
INSERT INTO fileUses
  SELECT fileId, 'upload ' || uploads.id, NULL, name, mediaType FROM uploads JOIN files ON files.id = fileId;
DROP INDEX filesByTask;
ALTER TABLE files DROP COLUMN taskSeq;
ALTER TABLE files DROP COLUMN name;
ALTER TABLE files DROP COLUMN mediaType;

-- Null while the file has a use. Its size is -1 while it is being written or erased.
ALTER TABLE files ADD COLUMN eraseAt INTEGER;
-- The local agent that stored it, if one did.
ALTER TABLE files ADD COLUMN addedBy TEXT;
UPDATE files SET eraseAt = 0 WHERE id NOT IN (SELECT fileId FROM fileUses);
CREATE INDEX filesUnused ON files (eraseAt) WHERE eraseAt NOT NULL;

CREATE TRIGGER keepUsedFile AFTER INSERT ON fileUses BEGIN
  UPDATE files SET eraseAt = NULL WHERE id = new.fileId;
END;
CREATE TRIGGER eraseUnusedFile AFTER DELETE ON fileUses BEGIN
  UPDATE files SET eraseAt = 0 WHERE id = old.fileId AND NOT EXISTS (SELECT 1 FROM fileUses WHERE fileId = old.fileId);
END;
CREATE TRIGGER dropUploadsUse AFTER DELETE ON uploads BEGIN
  DELETE FROM fileUses WHERE taskSeq IS NULL AND holder = 'upload ' || old.id;
END;
`;

const PIECE_BYTES = 384 * 1024;

interface EarlierAnswer {
  files: { name: string; mediaType?: string; base64: string }[];
}

/** Moves the base64 in each draft or pending answer to the file store. */
function moveFiles(db: Database.Database, table: string, holder: string): void {
  const taskSeqs = db.prepare(`SELECT taskSeq FROM ${table} WHERE json_array_length(answer, '$.files') > 0`);
  for (const taskSeq of taskSeqs.pluck().all()) {
    const json = db.prepare(`SELECT answer FROM ${table} WHERE taskSeq = ?`).pluck().get(taskSeq);
    const answer = JSON.parse(json as string) as EarlierAnswer;
    const files = answer.files.map(({ base64, ...details }) => {
      const bytes = Buffer.from(base64, 'base64');
      const file = Number(
        db.prepare('INSERT INTO files (size) VALUES (?)').run(bytes.length).lastInsertRowid,
      );
      for (let at = 0; at < bytes.length; at += PIECE_BYTES)
        db.prepare('INSERT INTO filePieces VALUES (?, ?)').run(file, bytes.subarray(at, at + PIECE_BYTES));
      const use = [file, holder, taskSeq, details.name, details.mediaType ?? null];
      db.prepare('INSERT INTO fileUses VALUES (?, ?, ?, ?, ?)').run(use);
      return { ...details, file, size: bytes.length };
    });
    const update = db.prepare(`UPDATE ${table} SET answer = ? WHERE taskSeq = ?`);
    update.run(JSON.stringify({ ...answer, files }), taskSeq);
  }
}

export function fileUses(db: Database.Database): void {
  db.exec(SCHEMA);
  moveFiles(db, 'drafts', 'draft');
  moveFiles(db, 'pendingAnswers', 'pending');
}
