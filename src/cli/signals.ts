/** Stops a server gracefully on the first signal. A second one ends the process at once. */
export function stopOnSignal(stop: () => Promise<void>): void {
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  let stoppingSince: number | undefined;
  for (const signal of signals)
    process.on(signal, () => {
      // One Ctrl-C arrives twice when npm, too, passes it on.
      if (stoppingSince !== undefined && performance.now() - stoppingSince > 1000) process.exit(1);
      if (stoppingSince !== undefined) return;
      stoppingSince = performance.now();
      void stop().then(() => process.exit(0));
    });
}
