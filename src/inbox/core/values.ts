/** Drops the `undefined` fields that IPC lets through, so that spreading a change keeps the stored values. */
export function withoutUndefined<Change extends object>(change: Change): Partial<Change> {
  return Object.fromEntries(
    Object.entries(change).filter(([, value]) => value !== undefined),
  ) as Partial<Change>;
}
