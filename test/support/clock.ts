/** Real time plus an offset: short timers fire by themselves, and `advance` jumps over long ones. */
export function createTestClock() {
  let offset = 0;
  let jumped = 0;
  let slept = 0;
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

  /** Sets the wall clock, as a sleep or a person does. No running time passes. */
  function jump(ms: number) {
    offset += ms;
    jumped += ms;
    if (frozenAt !== undefined) frozenAt += ms;
    for (const timer of timers) timer.dueAt += ms;
  }

  return {
    now: () => frozenAt ?? running(),
    running: () => (frozenAt ?? running()) - jumped,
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
      if (ms <= 0) return jump(ms);
      offset += ms;
      if (frozenAt !== undefined) frozenAt += ms;
      for (const timer of timers) arm(timer);
    },
    jump,
    slept: () => slept,
    /** A jump that the system knows for a sleep. */
    sleep(ms: number) {
      slept += ms;
      jump(ms);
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
