// One gesture is one action, on every control of every screen.
import { closest, hasModifier } from './typing.ts';

const CONTROLS =
  'button, summary, label, [type=checkbox], [role=link], [role=tab], [role=option], [role=menuitem]';

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Drops the later clicks of a double click that touches a control, and the repeats of a held Enter.
 * By then the first has put something else under the pointer or the focus, such as the next task's button.
 */
export function dropRepeatedGestures(): void {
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
  window.addEventListener(
    'keydown',
    (event) => {
      const addsLine = event.target instanceof HTMLTextAreaElement && !hasModifier(event);
      if (event.repeat && event.key === 'Enter' && !addsLine) drop(event);
    },
    true,
  );
}
