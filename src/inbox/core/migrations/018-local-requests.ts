export const localRequests = `
-- One for each task whose direction is 'local'.
CREATE TABLE localRequests (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  kind TEXT NOT NULL,
  -- The name and session of the one client that may read the outcome. Null for a responder's.
  asker TEXT,
  -- It is open, and lasts only as long as the call that made it.
  endsWithCall INTEGER NOT NULL
) STRICT;
CREATE INDEX localRequestsWithCall ON localRequests (taskSeq) WHERE endsWithCall;

-- What a responder has asked its owner since the sender's latest message.
CREATE TABLE ownerQuestions (
  requestSeq INTEGER PRIMARY KEY,
  taskSeq INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  -- JSON: what the run that asked needs in order to go on.
  run TEXT NOT NULL,
  -- JSON, once the owner has answered.
  answer TEXT
) STRICT;
CREATE INDEX ownerQuestionsByTask ON ownerQuestions (taskSeq);
`;
