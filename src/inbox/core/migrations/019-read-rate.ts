/** Contacts that still have the first default of reads a minute get the one that fits a dozen polling clients. */
export const readRate = `
UPDATE contacts SET readsPerMinute = 3600 WHERE readsPerMinute = iif(kind = 'anonymous', 300, 600);
`;
