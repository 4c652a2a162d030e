export const webhooks = `
CREATE TABLE webhooks (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  -- Null once the task is deleted with a delivery still owed. 'farewell' is then the task to send.
  taskSeq INTEGER REFERENCES tasks ON DELETE CASCADE,
  id TEXT NOT NULL,
  taskId TEXT NOT NULL,
  contactId TEXT NOT NULL,
  keyId TEXT,
  dialect TEXT NOT NULL,
  url TEXT NOT NULL,
  token TEXT,
  scheme TEXT,
  credentials TEXT,
  secret TEXT,
  -- Its caller deleted or replaced it. It stays, without its secrets, for the owner's log.
  removed INTEGER NOT NULL DEFAULT 0,
  farewell TEXT
) STRICT;
CREATE INDEX webhooksByTask ON webhooks (taskSeq);

-- No body is stored: any change to the task supersedes the delivery, so the task itself is the body.
CREATE TABLE deliveries (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  webhookSeq INTEGER NOT NULL REFERENCES webhooks ON DELETE CASCADE,
  -- Together, the moment of the task that it tells of.
  taskState TEXT NOT NULL,
  taskMessages INTEGER NOT NULL,
  state TEXT NOT NULL,
  createdAt INTEGER NOT NULL,
  -- Set exactly while it is pending.
  nextAttemptAt INTEGER,
  -- Rungs of the retry ladder used up.
  spent INTEGER NOT NULL DEFAULT 0,
  -- When the current run of tries that never left this machine began.
  offlineSince INTEGER,
  attempts TEXT NOT NULL DEFAULT '[]'
) STRICT;
CREATE INDEX deliveriesByWebhook ON deliveries (webhookSeq);
CREATE INDEX deliveriesByState ON deliveries (state);
CREATE INDEX deliveriesDue ON deliveries (nextAttemptAt) WHERE nextAttemptAt IS NOT NULL;
`;
