// One gesture is one action, on every control of every screen.
import { closest, hasModifier, isModifierKey, isTextField } from './typing.ts';

const CONTROLS =
  'button, summary, label, [type=checkbox], [role=link], [role=tab], [role=option], [role=menuitem]';

/** Nobody reads what has just appeared, and then acts on it, in less than this. */
export const GLANCE_MS = 500;

let lastPress: { key: string; at: number; isDoubled: boolean } | undefined;

/** Triage by key may go at any speed, so only a command that approves something asks this. */
export const isDoubledKey = (): boolean => lastPress?.isDoubled ?? false;

function watchDoubledKeys(): void {
  window.addEventListener('pointerdown', () => (lastPress = undefined), true);
  // A menu or a screen reader may act next, with no key or click.
  window.addEventListener('keyup', () => lastPress && (lastPress.isDoubled = false), true);
  window.addEventListener(
    'keydown',
    ({ key, timeStamp: at }) => {
      lastPress = { key, at, isDoubled: key === lastPress?.key && at - lastPress.at < GLANCE_MS };
    },
    true,
  );
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Drops the later clicks of a double click that touches a control. */
function dropRepeatedClicks(): void {
  let beganOnControl = false;
  const isRepeat = ({ detail, target }: MouseEvent): boolean =>
    detail > 1 && (beganOnControl || closest(target, CONTROLS) !== null);

  window.addEventListener(
    'mousedown',
    (event) => {
      if (event.detail <= 1) beganOnControl = closest(event.target, CONTROLS) !== null;
      if (!isRepeat(event)) return;
      drop(event);
      // React Aria began a press at `pointerdown`, which has no click count, and would finish it even with no click.
      document.dispatchEvent(new PointerEvent('pointercancel'));
    },
    true,
  );
  window.addEventListener('click', (event) => isRepeat(event) && drop(event), true);
}

/** Two taps that are no further apart than this are on one spot. */
const FINGER_PX = 24;

/** Drops the second tap of a double tap on a control. Not every browser counts taps as it counts clicks. */
function dropRepeatedTaps(): void {
  let last: PointerEvent | undefined;
  let isRepeat = false;
  window.addEventListener(
    'pointerdown',
    (event) => {
      isRepeat =
        event.pointerType === 'touch' &&
        last !== undefined &&
        event.timeStamp - last.timeStamp < GLANCE_MS &&
        Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < FINGER_PX;
      if (isRepeat) drop(event);
      else last = closest(event.target, CONTROLS) ? event : undefined;
    },
    true,
  );
  window.addEventListener(
    'click',
    (event) => {
      // A click that no pointer made, such as a screen reader's, has no count.
      if (isRepeat && event.detail > 0) drop(event);
    },
    true,
  );
}

/** Drops the repeats of a held Enter, and a second Ctrl+Enter unless the focus is still in the field that had the first. */
function dropRepeatedEnter(): void {
  let sentFrom: EventTarget | null = null;
  window.addEventListener('pointerdown', () => (sentFrom = null), true);
  window.addEventListener(
    'keydown',
    (event) => {
      const { key, repeat, target } = event;
      if (isModifierKey(event)) return;
      const sends = key === 'Enter' && hasModifier(event);
      const isHeld = key === 'Enter' && repeat && (sends || !(target instanceof HTMLTextAreaElement));
      const isDoubled = sends && sentFrom !== null && !(target === sentFrom && isTextField(target));
      if (isHeld || isDoubled) drop(event);
      else sentFrom = sends ? target : null;
    },
    true,
  );
}

/** By the time of a repeat, the first press has put something else under the pointer or the focus, such as the next task. */
export function dropRepeatedGestures(): void {
  watchDoubledKeys();
  dropRepeatedTaps();
  dropRepeatedClicks();
  dropRepeatedEnter();
}
