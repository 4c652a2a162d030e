export const unsent = `
-- What the owner has written and not sent. The id is a task's, or 'compose'. Each screen has rows of its own.
-- An answer that came back unsent is a row apart until its screen has shown it, so that no save can overwrite it.
CREATE TABLE unsent (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL,
  screen TEXT NOT NULL,
  isReturned INTEGER NOT NULL,
  writing TEXT NOT NULL
) STRICT;
CREATE INDEX unsentByTask ON unsent (id, screen);
CREATE TRIGGER forgetUnsent AFTER DELETE ON tasks BEGIN DELETE FROM unsent WHERE id = old.id; END;

INSERT INTO unsent (id, screen, isReturned, writing)
  SELECT id, 'desktop', 0, json_object('kind', kind, 'text', text) FROM typed;
DROP TRIGGER forgetTyped;
DROP TABLE typed;
`;
