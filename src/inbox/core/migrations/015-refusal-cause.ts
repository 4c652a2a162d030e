export const refusalCause = `
-- Null where the reason says all that is known.
ALTER TABLE refusals ADD COLUMN cause TEXT;
`;
