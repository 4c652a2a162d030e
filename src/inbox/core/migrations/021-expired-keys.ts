export const expiredKeys = `
-- 1 once a key's expiry has certainly passed. From then on no clock is asked.
ALTER TABLE keys ADD COLUMN hasExpired INTEGER NOT NULL DEFAULT 0;

-- Which file on the disk this database was at its last start. A copy is another.
ALTER TABLE identity ADD COLUMN fileId TEXT;
`;
