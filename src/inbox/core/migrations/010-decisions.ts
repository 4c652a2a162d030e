export const decisions = `
-- Rises with each change that could alter what the owner does. An action names the version that they saw.
ALTER TABLE tasks ADD COLUMN version INTEGER NOT NULL DEFAULT 1;

-- With these, the caller of a deleted task can still read how it ended. Null for a task that 0.1.0 deleted.
ALTER TABLE deletedTasks ADD COLUMN contactId TEXT;
ALTER TABLE deletedTasks ADD COLUMN contextId TEXT;

-- An answer that was pending when its task was deleted, as the task's A2A JSON without its history.
CREATE TABLE keptAnswers (taskId TEXT PRIMARY KEY, erasesAt INTEGER NOT NULL, json TEXT NOT NULL) STRICT;
`;
