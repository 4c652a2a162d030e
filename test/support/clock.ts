/** Real time plus an offset: short timers fire by themselves, and `advance` jumps over long ones. */
export function createTestClock() {
  let offset = 0;
  let frozenAt: number | undefined;
  const timers = new Set<{ dueAt: number; run: () => void; handle?: NodeJS.Timeout }>();
  const running = () => Date.now() + offset;

  function arm(timer) {
    clearTimeout(timer.handle);
    const delay = Math.min(Math.max(timer.dueAt - running(), 0), 2 ** 31 - 1);
    timer.handle = setTimeout(() => {
      timers.delete(timer);
      timer.run();
    }, delay);
  }

  return {
    now: () => frozenAt ?? running(),
    after(delayMs: number, run: () => void) {
      const timer = { dueAt: running() + delayMs, run, handle: undefined };
      timers.add(timer);
      arm(timer);
      return () => {
        timers.delete(timer);
        clearTimeout(timer.handle);
      };
    },
    /** Timers that fall due fire on the next turn. A negative step sets the clock back. */
    advance(ms: number) {
      offset += ms;
      if (frozenAt !== undefined) frozenAt += ms;
      if (ms > 0) for (const timer of timers) arm(timer);
      else for (const timer of timers) timer.dueAt += ms;
    },
    /** `now()` stands still until the returned function is called. */
    freeze() {
      frozenAt = running();
      return () => void (frozenAt = undefined);
    },
    /** How long until each waiting timer fires. */
    timersDueIn: () => [...timers].map((timer) => timer.dueAt - running()),
  };
}
