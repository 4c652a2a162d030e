/** Arranges for `wake` to be called, as a timer or a listener does. Returns the function that cancels that. */
export type WakeSource = (wake: () => void) => () => unknown;

/**
 * Adds a function to `waiters`, and resolves once that is called, a source calls it, or the signal aborts.
 * Call it in a loop that checks both the awaited condition and the signal.
 */
export async function untilWoken(
  waiters: Set<() => void>,
  signal: AbortSignal | undefined,
  ...sources: WakeSource[]
): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const wake = (): void => resolve();
  const cancels = sources.map((source) => source(wake));
  waiters.add(wake);
  signal?.addEventListener('abort', wake);
  await promise;
  for (const cancel of cancels) cancel();
  waiters.delete(wake);
  signal?.removeEventListener('abort', wake);
}
