export const triage = `
-- Answers in their undo window.
CREATE TABLE pendingAnswers (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  token TEXT NOT NULL,
  sendsAt INTEGER NOT NULL,
  answer TEXT NOT NULL
) STRICT;

-- The id is a task's, or 'compose'.
CREATE TABLE typed (id TEXT PRIMARY KEY, kind TEXT NOT NULL, text TEXT NOT NULL) STRICT;
CREATE TRIGGER forgetTyped AFTER DELETE ON tasks BEGIN DELETE FROM typed WHERE id = old.id; END;

CREATE TABLE savedReplies (id TEXT PRIMARY KEY, name TEXT NOT NULL, text TEXT NOT NULL) STRICT;

CREATE TABLE activity (
  day INTEGER PRIMARY KEY,
  received INTEGER NOT NULL,
  answered INTEGER NOT NULL,
  totalAnswerMs INTEGER NOT NULL
) STRICT;

-- A key on its way to an anonymous sender. It is kept out of the messages, and dropped at its first use.
CREATE TABLE keyOffers (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  keyId TEXT NOT NULL,
  text TEXT NOT NULL,
  expiresAt INTEGER NOT NULL
) STRICT;
`;
