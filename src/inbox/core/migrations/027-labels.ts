export const labels = `
-- 1 is high and -1 low.
ALTER TABLE tasks ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;

-- A label exists while a task has it. Its key is its name without case or accents.
CREATE TABLE labels (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL) STRICT;

CREATE TABLE taskLabels (
  taskSeq INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
  labelId INTEGER NOT NULL,
  PRIMARY KEY (taskSeq, labelId)
) STRICT, WITHOUT ROWID;
CREATE INDEX tasksByLabel ON taskLabels (labelId);

CREATE TRIGGER forgetUnusedLabel AFTER DELETE ON taskLabels BEGIN
  DELETE FROM labels WHERE id = old.labelId AND NOT EXISTS (SELECT 1 FROM taskLabels WHERE labelId = old.labelId);
END;

CREATE TABLE savedSearches (id TEXT PRIMARY KEY, name TEXT NOT NULL, query TEXT NOT NULL) STRICT;
`;
