// Kept apart from the schemas, because the CLI loads this on every call and zod is slow to load.

export const PRIORITIES = ['high', 'normal', 'low'] as const;
export type Priority = (typeof PRIORITIES)[number];
