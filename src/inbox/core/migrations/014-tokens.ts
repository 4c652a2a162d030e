const COUNTED = {
  countKeyAdded: 'INSERT ON keys',
  countKeyEnded: 'UPDATE OF expiresAt, revokedAt ON keys',
  countTrustChanged: 'UPDATE OF trust ON contacts',
  countAgentAdded: 'INSERT ON agents',
  countPolicyChanged: 'UPDATE OF policy ON agents',
  countTaskDeleted: 'DELETE ON tasks',
  countAnswerReleased: 'DELETE ON pendingAnswers',
  countWebhookAdded: 'INSERT ON webhooks',
  countWebhookRemoved: 'UPDATE OF removed ON webhooks',
};

export const tokens = `
-- One row for each start with a relay. An inbox's position is its last entry's seq plus identity.edits, and a
-- token's position ends where the next one's starts.
CREATE TABLE relayTokens (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, startsAt INTEGER NOT NULL) STRICT;

-- Set from when the inbox is found to be behind until it has recovered what the relay has.
ALTER TABLE relay ADD COLUMN mustRecover INTEGER NOT NULL DEFAULT 0;

-- Counts the changes that matter to callers and add no entry.
ALTER TABLE identity ADD COLUMN edits INTEGER NOT NULL DEFAULT 0;
${Object.entries(COUNTED)
  .map(
    ([name, event]) =>
      `CREATE TRIGGER ${name} AFTER ${event} BEGIN UPDATE identity SET edits = edits + 1; END;`,
  )
  .join('\n')}
`;
