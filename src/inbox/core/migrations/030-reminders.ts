export const reminders = `
-- When to tell the owner that a question or a sent task has had no answer.
CREATE TABLE reminders (
  taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
  at INTEGER NOT NULL,
  -- The owner has been told, and has yet to read the task.
  isDue INTEGER NOT NULL
) STRICT;
CREATE INDEX remindersByTime ON reminders (isDue, at);

-- The out-of-office note that the relay last confirmed, as JSON.
ALTER TABLE relay ADD COLUMN outOfOffice TEXT;
`;
