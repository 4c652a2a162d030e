export const setBacks = `
-- How many times the clock had been set back when the task last changed. Lists are in the order of this, then of the time.
ALTER TABLE tasks ADD COLUMN setBacks INTEGER NOT NULL DEFAULT 0;

DROP INDEX tasksByAgent;
CREATE INDEX tasksByAgent ON tasks (agentId, bucket, setBacks, updatedAt);
DROP INDEX tasksWithDrafts;
CREATE INDEX tasksWithDrafts ON tasks (agentId, setBacks, updatedAt) WHERE hasDraft;
`;
