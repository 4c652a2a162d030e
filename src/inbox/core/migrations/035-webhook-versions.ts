export const webhookVersions = `
-- Orders the changes to one task's webhooks with no clock. A row has the version that added it or, later, removed it.
ALTER TABLE webhooks ADD COLUMN version INTEGER NOT NULL DEFAULT 0;
-- Two copies of an older inbox then agree on the rows that they share, and a removal still comes after its addition.
UPDATE webhooks SET version = 2 * seq + removed;
`;
