export const search = `
-- Deleted entries whose words may still be in the search index, which is a file of its own.
CREATE TABLE unforgotten (entrySeq INTEGER PRIMARY KEY) STRICT;

CREATE INDEX tasksUnread ON tasks (bucket) WHERE unread;
CREATE INDEX tasksFlagged ON tasks (bucket) WHERE flagged;
CREATE INDEX tasksWithFiles ON tasks (bucket) WHERE hasFiles;
`;
