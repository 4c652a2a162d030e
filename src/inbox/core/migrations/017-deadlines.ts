export const deadlines = `
-- When an open task fails for want of a decision. Few tasks have one, so it is no column of theirs.
CREATE TABLE deadlines (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  at INTEGER NOT NULL,
  -- The same moment on the steady clock, as the two stood when the deadline came.
  steadyAt INTEGER NOT NULL
) STRICT;
CREATE INDEX deadlinesByTime ON deadlines (steadyAt);

-- A sent task whose remote agent has asked something is listed in the Inbox too.
UPDATE tasks SET bucket = 'sent-waiting'
  WHERE agentId IN (SELECT id FROM agents) AND bucket = 'sent' AND state IN ('input-required', 'auth-required');
`;
