export const heldRequests = `
-- The held requests that have been replayed. A relay offers them again after it has gone back to a backup.
CREATE TABLE replayedRequests (
  taskSeq INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  id TEXT NOT NULL,
  PRIMARY KEY (taskSeq, id)
) STRICT, WITHOUT ROWID;

-- The last copy of the remote task lacked some of its history, so it is fetched again, even after it has ended.
ALTER TABLE sentTasks ADD COLUMN isPartial INTEGER NOT NULL DEFAULT 0;
`;
