export const deferredNotifications = `
-- A task that arrived in quiet hours, and has had no notification yet.
CREATE TABLE deferredNotifications (taskSeq INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE) STRICT;
`;
