/** The SET clause that stores a change, to be bound by name. */
export function assignments(change: object): string {
  return Object.keys(change)
    .map((name) => `${name} = :${name}`)
    .join();
}

/** Drops the `undefined` fields that IPC lets through, so that spreading a change keeps the stored values. */
export function withoutUndefined<Change extends object>(change: Change): Partial<Change> {
  return Object.fromEntries(
    Object.entries(change).filter(([, value]) => value !== undefined),
  ) as Partial<Change>;
}
