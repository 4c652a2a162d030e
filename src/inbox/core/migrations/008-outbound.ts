export const outbound = `
CREATE TABLE remotes (
  id TEXT PRIMARY KEY,
  -- With the last slash. 'given' is the URL as it was pasted, which may be the card's.
  address TEXT NOT NULL UNIQUE,
  given TEXT NOT NULL,
  -- The owner typed it, so it may be private or plain HTTP.
  typed INTEGER NOT NULL,
  key TEXT,
  -- What Intray read from its card, as JSON.
  card TEXT,
  cardAt INTEGER NOT NULL,
  -- Null once forgotten.
  usedAt INTEGER
) STRICT;

-- The outbox's record of a task in the bucket 'sent'.
CREATE TABLE sentTasks (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  remoteId TEXT NOT NULL REFERENCES remotes,
  -- A key that came with this task, or that opened it: another key may not see it.
  key TEXT,
  -- The owner gave the key, which becomes the address's own once it has worked.
  isKeyNew INTEGER NOT NULL DEFAULT 0,
  state TEXT NOT NULL,
  remoteTaskId TEXT,
  remoteContextId TEXT,
  -- From the first try on, the first message must stay the same, its context included.
  isTried INTEGER NOT NULL DEFAULT 0,
  cancelWanted INTEGER NOT NULL DEFAULT 0,
  nextAttemptAt INTEGER,
  -- From the other agent's Retry-After.
  notBefore INTEGER NOT NULL DEFAULT 0,
  failures INTEGER NOT NULL DEFAULT 0,
  problem TEXT,
  needsKey INTEGER NOT NULL DEFAULT 0,
  -- Fingerprints of the other agent's latest status, and of the question that has been answered.
  lastStatus TEXT,
  answeredStatus TEXT,
  -- Fingerprints of the parts that are already in the thread, as a JSON list.
  seen TEXT NOT NULL DEFAULT '[]'
) STRICT;
CREATE INDEX sentTasksDue ON sentTasks (nextAttemptAt) WHERE nextAttemptAt IS NOT NULL;
CREATE INDEX sentTasksByRemote ON sentTasks (remoteId, state);

-- Messages that the other agent has not acknowledged.
CREATE TABLE outbox (
  taskSeq INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  entrySeq INTEGER NOT NULL,
  PRIMARY KEY (taskSeq, entrySeq)
) STRICT, WITHOUT ROWID;

-- Without the plus signs, SQLite would plan every query with "bucket = ?" afresh on each run.
CREATE INDEX tasksSentAndFinished ON tasks (updatedAt)
  WHERE +bucket = 'sent' AND +state IN ('completed', 'failed', 'canceled', 'rejected');
`;
