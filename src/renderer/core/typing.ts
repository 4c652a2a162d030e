// Decides whether a key is text or a command. It follows what the owner did, since a field can lose the focus without their knowing.
import { SECOND } from '../../shared/clock.ts';

const TEXT_FIELDS = 'textarea, select, input:not([type=checkbox], [type=radio])';
/** Marks the element that holds a text field and its tools. */
export const WRITING_AREA = '[data-writing]';
/** After a letter that is no command, keys count as text until they pause for this long. */
const PAUSE_MS = SECOND;

export function isTextField(target: EventTarget | null): target is HTMLElement {
  return target instanceof HTMLElement && target.matches(TEXT_FIELDS);
}

export const closest = (target: EventTarget | null, selector: string): Element | null =>
  target instanceof Element ? target.closest(selector) : null;

export const hasModifier = (event: KeyboardEvent): boolean =>
  (event.ctrlKey || event.metaKey) && !event.altKey;

export const isModifierKey = ({ key }: KeyboardEvent): boolean =>
  /^(Shift|Control|Alt|AltGraph|Meta|CapsLock)$/.test(key);

/** The keys with which the owner leaves a field on purpose. */
function leaves(event: KeyboardEvent): boolean {
  if (event.isComposing) return false;
  if (event.key === 'Enter') return hasModifier(event) || event.target instanceof HTMLInputElement;
  if (event.key === 'ArrowDown' || event.key === 'ArrowUp')
    return closest(event.target, 'input, [role=listbox]') !== null;
  return event.key === 'Escape' || event.key === 'Tab';
}

/** The owner is typing from when they enter a field, or ask for one, until they leave it by a key, a click or a command. */
export class Typing {
  #until = 0;
  /** The writing area that was last clicked. */
  #area: Element | null = null;

  /** `onStray` is called for each key that was meant as text and has no field to go to. */
  watch(onStray: () => void): void {
    let hasActed = false;
    window.addEventListener('focusin', ({ target, relatedTarget }) => {
      if (hasActed && isTextField(target)) this.start();
      // A screen reader moves the focus with no key or click. A field that was removed is not a `relatedTarget`.
      else if (isTextField(relatedTarget) && !closest(target, WRITING_AREA)) this.stop();
    });
    window.addEventListener(
      'pointerdown',
      ({ target }) => {
        hasActed = true;
        this.stop();
        if (closest(target, 'button')) return;
        this.#area = closest(target, WRITING_AREA);
        if (this.#area || isTextField(target)) this.start();
      },
      true,
    );
    window.addEventListener(
      'keydown',
      (event) => {
        hasActed = true;
        if (leaves(event)) this.stop();
        else if (isTextField(event.target)) this.start();
        else if (this.#isStray(event)) {
          event.preventDefault();
          event.stopImmediatePropagation();
          onStray();
        }
      },
      true,
    );
  }

  start(): void {
    this.#until = Infinity;
  }

  /** The pause runs from when the key was pressed, since a busy window may handle it much later. */
  startUntilPause({ timeStamp }: KeyboardEvent): void {
    this.#until = Math.max(this.#until, timeStamp + PAUSE_MS);
  }

  stop(): void {
    this.#until = 0;
    this.#area = null;
  }

  isOn(at = performance.now()): boolean {
    return at < this.#until;
  }

  /** Handles a key outside any field. In a writing area it moves the focus to the field, which then gets the key. */
  #isStray(event: KeyboardEvent): boolean {
    const { key, target } = event;
    const presses = key === ' ' || key === 'Enter';
    if (hasModifier(event) || !(presses || /^(.|Dead|Backspace)$/u.test(key))) return false;
    if (closest(target, '[role=menu]')) return false;
    const focusedArea = closest(target, WRITING_AREA);
    if (focusedArea && presses) return false;
    const field = (focusedArea ?? this.#area)?.querySelector<HTMLElement>(TEXT_FIELDS);
    field?.focus();
    if (isTextField(document.activeElement) || !this.isOn(event.timeStamp)) return false;
    this.startUntilPause(event);
    return true;
  }
}
