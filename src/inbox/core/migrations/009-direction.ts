export const direction = `
-- 'outgoing' is a task that the owner sent. The default spares rewriting every other row.
ALTER TABLE tasks ADD COLUMN direction TEXT NOT NULL DEFAULT 'incoming';

DROP INDEX tasksSentAndFinished;
UPDATE tasks SET direction = 'outgoing' WHERE agentId IN (SELECT id FROM agents) AND bucket = 'sent';

-- Without the plus sign, SQLite would plan every query with "state = ?" afresh on each run.
CREATE INDEX tasksSentAndFinished ON tasks (updatedAt)
  WHERE direction = 'outgoing' AND +state IN ('completed', 'failed', 'canceled', 'rejected');
`;
