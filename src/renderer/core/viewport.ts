// The size of the window, and the kind of pointer that it has.
import { useSyncExternalStore } from 'react';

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
