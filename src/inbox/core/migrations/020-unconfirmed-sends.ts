export const unconfirmedSends = `
-- The message went out whole and no answer said what became of it, so the agent may have acted on it.
ALTER TABLE outbox ADD COLUMN mayHaveRun INTEGER NOT NULL DEFAULT 0;

-- Until now nothing recorded how a try had ended, or what was sent after a backup was made.
UPDATE outbox SET mayHaveRun = 1
WHERE EXISTS (SELECT 1 FROM settings WHERE name = 'restoredAt' AND value <> 'null') OR EXISTS (
  SELECT 1 FROM sentTasks WHERE sentTasks.taskSeq = outbox.taskSeq AND state = 'queued'
    AND isTried AND (remoteTaskId IS NULL OR failures > 0) AND entrySeq = (SELECT min(entrySeq) FROM outbox AS own WHERE own.taskSeq = outbox.taskSeq)
);
`;
