// Apart from the schemas, since the CLI reads this on every call and loads no zod.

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
