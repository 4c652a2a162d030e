import { useSyncExternalStore } from 'react';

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

const PHONE = window.matchMedia('(width < 560px)');

function onPhoneChange(listener: () => void): () => void {
  PHONE.addEventListener('change', listener);
  return () => PHONE.removeEventListener('change', listener);
}

/** Whether the window is too narrow even for the sidebar. */
export function useIsPhone(): boolean {
  return useSyncExternalStore(onPhoneChange, () => PHONE.matches);
}

/** Whether the main pointer is a finger. */
export function isTouch(): boolean {
  return window.matchMedia('(pointer: coarse)').matches;
}
