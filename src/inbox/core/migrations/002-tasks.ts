export const tasks = `
-- Every index here is paid for by each message taken in, and only the one on id is written at random places.
CREATE TABLE tasks (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  contextId TEXT NOT NULL,
  -- 0 when the context is the mirror of the id, which needs no index.
  namedContext INTEGER NOT NULL,
  agentId TEXT NOT NULL,
  contactId TEXT NOT NULL,
  state TEXT NOT NULL,
  bucket TEXT NOT NULL,
  createdAt INTEGER NOT NULL,
  -- The time of the latest message or state: the status timestamp, and the order of every list.
  updatedAt INTEGER NOT NULL,
  answeredAt INTEGER,
  snoozedUntil INTEGER,
  collectedBy TEXT,
  collectedAt INTEGER,
  unread INTEGER NOT NULL,
  flagged INTEGER NOT NULL,
  hasFiles INTEGER NOT NULL,
  hasDraft INTEGER NOT NULL,
  messages INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  -- The entry whose parts are the task's artifact.
  replySeq INTEGER,
  subject TEXT NOT NULL,
  preview TEXT NOT NULL,
  -- The status message as JSON; null is the standard receipt.
  status TEXT
) STRICT;
CREATE INDEX tasksByAgent ON tasks (agentId, bucket, updatedAt);
CREATE INDEX tasksByContact ON tasks (contactId, bucket, state, updatedAt);
CREATE INDEX tasksByContext ON tasks (contactId, contextId) WHERE namedContext;
CREATE INDEX tasksWithDrafts ON tasks (agentId, updatedAt) WHERE hasDraft;
CREATE INDEX tasksSnoozed ON tasks (snoozedUntil) WHERE snoozedUntil IS NOT NULL;

CREATE TABLE entries (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  taskSeq INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  at INTEGER NOT NULL,
  side TEXT NOT NULL,
  state TEXT,
  author TEXT,
  approvedBy TEXT,
  findings TEXT,
  -- Shown to the owner in place of a message.
  note TEXT,
  -- A2A 1.0 JSON, but for each raw part, which is {file, size}.
  message TEXT
) STRICT;
CREATE INDEX entriesByTask ON entries (taskSeq);

-- A file of no task and no upload is on its way out: its pieces go a few at a time, so that deleting never stalls.
CREATE TABLE files (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  taskSeq INTEGER REFERENCES tasks ON DELETE SET NULL,
  name TEXT,
  mediaType TEXT,
  size INTEGER NOT NULL
) STRICT;
CREATE INDEX filesByTask ON files (taskSeq);

-- In the order of their rowids. SQLite would hold two more copies of a file that was one value.
CREATE TABLE filePieces (fileId INTEGER NOT NULL REFERENCES files, bytes BLOB NOT NULL) STRICT;
CREATE INDEX piecesByFile ON filePieces (fileId);

CREATE TABLE uploads (
  id TEXT PRIMARY KEY,
  contactId TEXT NOT NULL,
  createdAt INTEGER NOT NULL,
  fileId INTEGER NOT NULL UNIQUE REFERENCES files
) STRICT;
CREATE INDEX uploadsByContact ON uploads (contactId);

-- So that a deleted task does not live on in an upload that it was made from.
CREATE TABLE uploadUses (
  taskSeq INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  uploadId TEXT NOT NULL,
  PRIMARY KEY (taskSeq, uploadId)
) STRICT, WITHOUT ROWID;

-- The operation ids of follow-ups. A task's first message has the task's own id.
CREATE TABLE operations (id TEXT PRIMARY KEY, taskId TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX operationsByTask ON operations (taskId);

-- What is left of a deleted task, so that a late retry does not bring it back.
CREATE TABLE deletedTasks (id TEXT PRIMARY KEY, state TEXT NOT NULL, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Kept by the triggers below, so that no count or quota reads the tasks.
CREATE TABLE taskCounts (
  contactId TEXT NOT NULL,
  bucket TEXT NOT NULL,
  state TEXT NOT NULL,
  agentId TEXT NOT NULL,
  tasks INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  PRIMARY KEY (contactId, bucket, state)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER countInsertedTask AFTER INSERT ON tasks BEGIN
  INSERT INTO taskCounts VALUES (new.contactId, new.bucket, new.state, new.agentId, 1, new.bytes)
    ON CONFLICT DO UPDATE SET tasks = tasks + 1, bytes = bytes + new.bytes;
END;
CREATE TRIGGER countUpdatedTask AFTER UPDATE OF bucket, state, bytes ON tasks BEGIN
  UPDATE taskCounts SET tasks = tasks - 1, bytes = bytes - old.bytes
    WHERE contactId = old.contactId AND bucket = old.bucket AND state = old.state;
  INSERT INTO taskCounts VALUES (new.contactId, new.bucket, new.state, new.agentId, 1, new.bytes)
    ON CONFLICT DO UPDATE SET tasks = tasks + 1, bytes = bytes + new.bytes;
END;
CREATE TRIGGER countDeletedTask AFTER DELETE ON tasks BEGIN
  UPDATE taskCounts SET tasks = tasks - 1, bytes = bytes - old.bytes
    WHERE contactId = old.contactId AND bucket = old.bucket AND state = old.state;
END;
`;
