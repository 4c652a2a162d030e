/** The regions that a key can focus. Each is the `id` of one element. */
export type Stop = 'list' | 'thread' | 'search' | 'composer';

/** Waits for React to draw the change that was just made, which it does before the next key arrives. */
export function focusOn(stop: Stop): void {
  queueMicrotask(() => document.getElementById(stop)?.focus({ preventScroll: true }));
}
