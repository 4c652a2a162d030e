// Kept apart from the schemas, because the CLI loads this on every call and zod is slow to load.

/** `inbox` is every open task; `waiting` waits for the owner and `asked` for the caller. */
export const FOLDERS = [
  'inbox',
  'waiting',
  'asked',
  'drafts',
  'snoozed',
  'requests',
  'done',
  'sent',
  'all',
] as const;
