export const labels = `
-- 1 is high and -1 low. A task of normal priority is in none of these indexes.
ALTER TABLE tasks ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tasksHigh ON tasks (bucket, agentId, setBacks, updatedAt) WHERE priority > 0;
CREATE INDEX tasksHighByContact ON tasks (contactId, bucket, state, updatedAt) WHERE priority > 0;
CREATE INDEX tasksLow ON tasks (bucket) WHERE priority < 0;

-- A label exists while a task has it. Its key is its name without case or accents. Triggers keep the two counts.
CREATE TABLE labels (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  key TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  tasks INTEGER NOT NULL DEFAULT 0,
  waiting INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The last five columns are copies of the task's, so that an index holds a label's tasks in list order.
CREATE TABLE taskLabels (
  taskSeq INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  labelId INTEGER NOT NULL,
  agentId TEXT NOT NULL,
  bucket TEXT NOT NULL,
  priority INTEGER NOT NULL,
  setBacks INTEGER NOT NULL,
  updatedAt INTEGER NOT NULL,
  PRIMARY KEY (taskSeq, labelId)
) STRICT, WITHOUT ROWID;
CREATE INDEX tasksByLabel ON taskLabels (labelId, agentId, bucket, setBacks, updatedAt);
CREATE INDEX tasksHighByLabel ON taskLabels (labelId, agentId, bucket, setBacks, updatedAt) WHERE priority > 0;

CREATE TRIGGER copyToTaskLabels AFTER UPDATE OF bucket, priority, setBacks, updatedAt ON tasks
WHEN (new.bucket, new.priority, new.setBacks, new.updatedAt) <> (old.bucket, old.priority, old.setBacks, old.updatedAt)
BEGIN
  UPDATE taskLabels SET bucket = new.bucket, priority = new.priority, setBacks = new.setBacks, updatedAt = new.updatedAt
    WHERE taskSeq = new.seq;
END;

CREATE TRIGGER countAddedLabel AFTER INSERT ON taskLabels BEGIN
  UPDATE labels SET tasks = tasks + 1, waiting = waiting + (new.bucket IN ('waiting', 'sent-waiting'))
    WHERE id = new.labelId;
END;
CREATE TRIGGER countMovedLabel AFTER UPDATE OF bucket ON taskLabels WHEN new.bucket <> old.bucket BEGIN
  UPDATE labels
    SET waiting = waiting + (new.bucket IN ('waiting', 'sent-waiting')) - (old.bucket IN ('waiting', 'sent-waiting'))
    WHERE id = new.labelId;
END;
CREATE TRIGGER countRemovedLabel AFTER DELETE ON taskLabels BEGIN
  UPDATE labels SET tasks = tasks - 1, waiting = waiting - (old.bucket IN ('waiting', 'sent-waiting'))
    WHERE id = old.labelId;
  DELETE FROM labels WHERE id = old.labelId AND tasks = 0;
END;

CREATE TABLE savedSearches (id TEXT PRIMARY KEY, name TEXT NOT NULL, query TEXT NOT NULL) STRICT;
`;
