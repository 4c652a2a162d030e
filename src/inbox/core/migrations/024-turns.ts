export const turns = `
CREATE TABLE turns (
  contactId TEXT NOT NULL REFERENCES contacts ON DELETE CASCADE,
  -- Empty in the row that counts for all threads with a remote agent.
  contextId TEXT NOT NULL,
  -- What is left of the owner's allowance. Null if they gave none.
  allowed INTEGER,
  -- Messages sent under the send grant since the owner last took part.
  unattended INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (contactId, contextId)
) STRICT, WITHOUT ROWID;
`;
