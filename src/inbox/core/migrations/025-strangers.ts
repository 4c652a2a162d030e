export const strangers = `
-- The sender of an anonymous task.
CREATE TABLE strangers (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  -- A keyed hash of their network address, by which their share of Requests is counted.
  source TEXT,
  -- As they gave it. Nothing proves it.
  name TEXT,
  -- The contact that the owner made of them.
  contactId TEXT
) STRICT;
CREATE INDEX strangersByContact ON strangers (contactId) WHERE contactId NOT NULL;
INSERT INTO strangers (taskSeq, contactId) SELECT taskSeq, contactId FROM keyOffers JOIN keys ON keys.id = keyId;

-- When the owner was last told how many requests are waiting.
CREATE TABLE requestsReminder (id INTEGER PRIMARY KEY, at INTEGER NOT NULL) STRICT;

ALTER TABLE refusals ADD COLUMN isAtRelay INTEGER NOT NULL DEFAULT 0;
`;
