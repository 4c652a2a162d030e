/** The places that a key can send the focus to. Each is the `id` of one element. */
export type Stop = 'list' | 'thread' | 'search' | 'composer';

/** Waits for React to draw the change that was just made, which it does before the next key arrives. */
export function focusOn(stop: Stop): void {
  queueMicrotask(() => document.getElementById(stop)?.focus({ preventScroll: true }));
}

/** There is room for the list or the reading pane, but not for both. */
export function isNarrow(): boolean {
  return window.matchMedia('(width < 720px)').matches;
}
