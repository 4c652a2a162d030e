export const search = `
-- The word index is cut into shards: runs of entries, each with an FTS5 table named words<firstSeq>.
CREATE TABLE searchShards (
  firstSeq INTEGER PRIMARY KEY,
  lastSeq INTEGER NOT NULL,
  -- Below lastSeq only while the shard is being rebuilt.
  indexedTo INTEGER NOT NULL,
  -- Characters indexed, which decides when the shard is full.
  weight INTEGER NOT NULL,
  -- The span of its messages' times.
  earliest INTEGER NOT NULL,
  latest INTEGER NOT NULL,
  -- Batches written since it was last merged.
  batches INTEGER NOT NULL,
  -- It still holds the words of a deleted task.
  stale INTEGER NOT NULL
) STRICT;

CREATE INDEX tasksUnread ON tasks (unread) WHERE unread;
CREATE INDEX tasksFlagged ON tasks (flagged) WHERE flagged;
CREATE INDEX tasksWithFiles ON tasks (hasFiles) WHERE hasFiles;
`;
