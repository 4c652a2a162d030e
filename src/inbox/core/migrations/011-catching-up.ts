export const catchingUp = `
-- What the time was by each recent setting of the wall clock, and the running time for which that still counts.
CREATE TABLE clockSettings (time INTEGER NOT NULL, graceMs INTEGER NOT NULL) STRICT;
INSERT INTO clockSettings SELECT updatedAt, 24 * 3600 * 1000 FROM tasks ORDER BY seq DESC LIMIT 1;

-- Tasks with a final state that the relay has yet to confirm. A row outlives the deletion of its task.
CREATE TABLE unconfirmedEndings (
  taskId TEXT PRIMARY KEY,
  contactId TEXT NOT NULL,
  -- How often the caller may have been told all the same. At 0, a held cancel still wins.
  timesShown INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- 1 for a key that a rotation revoked. Mail that the relay acknowledged before then is still taken.
ALTER TABLE keys ADD COLUMN isRotated INTEGER NOT NULL DEFAULT 0;
`;
