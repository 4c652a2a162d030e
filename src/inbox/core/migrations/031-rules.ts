export const rules = `
-- The settings are JSON: the name, the query and the actions.
CREATE TABLE rules (id TEXT PRIMARY KEY, position INTEGER NOT NULL, settings TEXT NOT NULL) STRICT;

-- A new task whose rules wait for held mail. The transaction that runs them deletes the row, so they run once.
CREATE TABLE awaitingRules (taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE) STRICT;

-- A task that a rule has kept from the responder, for its follow-ups too.
CREATE TABLE withoutResponder (taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE) STRICT;
`;
