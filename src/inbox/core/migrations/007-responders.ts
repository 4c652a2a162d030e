export const responders = `
CREATE TABLE drafts (
  -- Never used twice, so an approval cannot fit a draft that the owner has not seen.
  version INTEGER PRIMARY KEY AUTOINCREMENT,
  taskSeq INTEGER NOT NULL UNIQUE REFERENCES tasks ON DELETE CASCADE,
  -- The latest entry that its author had seen.
  seenEntry INTEGER NOT NULL,
  savedAt INTEGER NOT NULL,
  -- As JSON, with files by name and size. Null once discarded: the row then keeps agents from drafting again.
  shown TEXT,
  answer TEXT
) STRICT;

CREATE TABLE claims (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  name TEXT NOT NULL,
  session TEXT NOT NULL,
  until INTEGER NOT NULL
) STRICT;

CREATE TABLE responders (agentId TEXT PRIMARY KEY REFERENCES agents, settings TEXT NOT NULL) STRICT;

-- A task's latest run, until that ends well.
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  taskSeq INTEGER NOT NULL UNIQUE REFERENCES tasks ON DELETE CASCADE,
  agentId TEXT NOT NULL,
  state TEXT NOT NULL,
  -- The owner asked for it, with this note.
  byOwner INTEGER NOT NULL,
  note TEXT NOT NULL,
  error TEXT
) STRICT;
CREATE INDEX runsInTurn ON runs (agentId, state, byOwner DESC, id);

CREATE TABLE runStarts (agentId TEXT NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE INDEX runStartsByAgent ON runStarts (agentId, at);

CREATE TABLE responderThreads (
  thread TEXT PRIMARY KEY,
  -- Runs since the owner last took part.
  turns INTEGER NOT NULL,
  -- The context that a local A2A server gave the thread.
  localContextId TEXT
) STRICT, WITHOUT ROWID;

-- A local A2A server's task that waits for the answer to its question.
CREATE TABLE localTasks (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  id TEXT NOT NULL,
  questionId TEXT,
  -- How many of the task's messages there were when it asked.
  messages INTEGER NOT NULL
) STRICT;
`;
