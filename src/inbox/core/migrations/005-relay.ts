export const relay = `
-- One row while this inbox uses a relay.
CREATE TABLE relay (
  url TEXT NOT NULL,
  baseUrl TEXT NOT NULL,
  -- Of the directory that the relay last confirmed.
  directoryDigest TEXT,
  -- Counts confirmed batches of copies. When the relay's count differs, all are published afresh.
  serial INTEGER,
  -- A new task gets no job, which keeps intake cheap. Those after this one have yet to be looked at.
  sweptSeq INTEGER NOT NULL
) STRICT;

-- Tasks whose record at the relay is out of date. A letter id names held mail that the next copy takes account of.
CREATE TABLE relayJobs (seq INTEGER PRIMARY KEY, taskId TEXT NOT NULL, contactId TEXT NOT NULL, letterId TEXT) STRICT;

-- Each contact's recent tasks, as published.
CREATE TABLE relayCopies (
  taskId TEXT PRIMARY KEY,
  contactId TEXT NOT NULL,
  updatedAt INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  -- A digest of the keys that can open it.
  sealedTo TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX relayCopiesByContact ON relayCopies (contactId, updatedAt, sealedTo);
CREATE INDEX relayCopiesByAge ON relayCopies (updatedAt);
`;
