/** A change with its unset fields left out, so that spreading it keeps the stored ones. IPC passes `undefined` through. */
export function withoutUndefined<Change extends object>(change: Change): Partial<Change> {
  return Object.fromEntries(
    Object.entries(change).filter(([, value]) => value !== undefined),
  ) as Partial<Change>;
}
