/** The regions that a key can focus. Each is the `id` of one element. */
export type Stop = 'list' | 'thread' | 'search' | 'composer';

/** Waits for React to draw the change that was just made, which it does before the next key arrives. */
export function focusOn(stop: Stop): void {
  queueMicrotask(() => document.getElementById(stop)?.focus({ preventScroll: true }));
}

/** Whether the window is too narrow to show both the list and the reading pane. */
export function isNarrow(): boolean {
  return window.matchMedia('(width < 720px)').matches;
}
