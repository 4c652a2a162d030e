export const devices = `
CREATE TABLE devices (
  id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  -- The hash of its link's code until it is paired, and of its credential from then on.
  hash TEXT NOT NULL UNIQUE,
  pairedAt INTEGER,
  -- When its link runs out. Null once it is paired.
  expiresAt INTEGER,
  lastUsedAt INTEGER,
  mayAcceptHooks INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE TRIGGER forgetDeviceWriting AFTER DELETE ON devices
  BEGIN DELETE FROM unsent WHERE screen GLOB old.id || '/*'; END;

-- The random reference in a ping's link, and the task that it opens.
CREATE TABLE pings (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  reference TEXT NOT NULL UNIQUE
) STRICT;
`;
