export const directory = `
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- One row. A restore raises the epoch.
CREATE TABLE identity (secret TEXT NOT NULL, idSecret TEXT NOT NULL, epoch INTEGER NOT NULL) STRICT;

CREATE TABLE formerHandles (handle TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE agents (
  id TEXT PRIMARY KEY,
  slug TEXT NOT NULL UNIQUE,
  isDefault INTEGER NOT NULL,
  policy TEXT NOT NULL,
  visibility TEXT NOT NULL,
  grant TEXT NOT NULL,
  profile TEXT NOT NULL,
  updatedAt INTEGER NOT NULL
) STRICT;

CREATE TABLE agentAliases (slug TEXT PRIMARY KEY, agentId TEXT NOT NULL REFERENCES agents) STRICT, WITHOUT ROWID;

CREATE TABLE contacts (
  id TEXT PRIMARY KEY,
  agentId TEXT NOT NULL REFERENCES agents,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  address TEXT,
  trust TEXT NOT NULL,
  sendsPerMinute INTEGER NOT NULL,
  readsPerMinute INTEGER NOT NULL,
  waitSeconds REAL,
  createdAt INTEGER NOT NULL
) STRICT;

CREATE TABLE keys (
  id TEXT PRIMARY KEY,
  contactId TEXT NOT NULL REFERENCES contacts,
  hash TEXT NOT NULL UNIQUE,
  sealingKey TEXT NOT NULL,
  prefix TEXT NOT NULL,
  createdAt INTEGER NOT NULL,
  lastUsedAt INTEGER,
  expiresAt INTEGER,
  revokedAt INTEGER
) STRICT;
CREATE INDEX keysByContact ON keys (contactId);

-- Like refusals share a row, so a flood cannot push out the one that a colleague met.
CREATE TABLE refusals (
  id INTEGER PRIMARY KEY,
  signature TEXT NOT NULL UNIQUE,
  at INTEGER NOT NULL,
  count INTEGER NOT NULL,
  code TEXT NOT NULL,
  reason TEXT NOT NULL,
  agentId TEXT,
  contactId TEXT,
  keyId TEXT,
  clientAddress TEXT
) STRICT;
`;
