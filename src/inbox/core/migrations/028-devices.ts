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

-- A device's recent changes, so that one which it repeats runs once.
CREATE TABLE deviceCalls (
  key TEXT PRIMARY KEY,
  deviceId TEXT NOT NULL REFERENCES devices ON DELETE CASCADE,
  at INTEGER NOT NULL,
  -- JSON. Null until the call has ended, and once a task that it may quote is deleted.
  result TEXT
) STRICT;
CREATE TRIGGER forgetDeviceResults AFTER DELETE ON tasks
  BEGIN UPDATE deviceCalls SET result = NULL WHERE instr(result, old.id); END;

-- A task that has arrived and is in no ping yet.
CREATE TABLE waitingPings (taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE) STRICT;

-- The random reference in a ping's link, and the task that it opens.
CREATE TABLE pings (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  reference TEXT NOT NULL UNIQUE
) STRICT;
`;
