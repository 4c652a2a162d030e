import { matchKeybindingPress, parseKeybinding } from 'tinykeys';
import type { CommandRegistry } from './command-registry.ts';
import { COMMAND_IDS, type CommandId, COMMANDS } from './commands.ts';
import { closest, hasModifier, isModifierKey, isTextField } from './typing.ts';

const PRESSABLE = 'button, summary, input, [role=link], [role=tab], [role=radio]';

/** On a Cyrillic, Greek, Hebrew or Arabic layout, a shortcut matches the Latin letter on the same physical key. */
function inLatin(event: KeyboardEvent): KeyboardEvent {
  const letter = /^Key([A-Z])$/.exec(event.code)?.[1];
  if (!letter || !/^(?!\p{Script=Latin})[\p{L}\p{M}]$/u.test(event.key)) return event;
  const { code, shiftKey, ctrlKey, altKey, metaKey } = event;
  return new KeyboardEvent(event.type, { key: letter, code, shiftKey, ctrlKey, altKey, metaKey });
}

const BINDINGS = COMMAND_IDS.flatMap((id) =>
  (COMMANDS[id].keys ?? []).map((keys) => ({ id, presses: parseKeybinding(keys) })),
);

/** The command that this key press completes. A sequence has no time limit, or a slow `g e` would archive. */
function commandFor(
  event: KeyboardEvent,
  isAfterG: boolean,
  commands: CommandRegistry,
): CommandId | undefined {
  const bound = BINDINGS.filter(
    ({ presses }) =>
      presses.length === (isAfterG && !hasModifier(event) ? 2 : 1) &&
      matchKeybindingPress(event, presses.at(-1)!),
  );
  // Of commands that share a key, the first that can run now has it.
  return (bound.find(({ id }) => commands.has(id)) ?? bound[0])?.id;
}

export function bindKeys(commands: CommandRegistry, say: (text: string) => void): void {
  const { typing } = commands;
  let isAfterG = false;

  function applies(id: CommandId, event: KeyboardEvent): boolean {
    const { whileTyping, repeats } = COMMANDS[id];
    if (event.repeat && !repeats) return false;
    if (isTextField(event.target) || typing.isOn(event.timeStamp)) return whileTyping === true;
    return !(id === 'list.open' && closest(event.target, PRESSABLE));
  }

  typing.watch(() => say('That looked like typing, so shortcuts are paused. Press Esc to resume them'));
  window.addEventListener('pointerdown', () => (isAfterG = false), true);
  window.addEventListener('keydown', (event) => {
    if (isModifierKey(event)) return;
    const inMenu = closest(event.target, '[role=menu]');
    if (event.isComposing || event.defaultPrevented || inMenu || commands.isSuspended()) {
      isAfterG = false;
      return;
    }
    const pressed = inLatin(event);
    const id = commandFor(pressed, isAfterG, commands);
    const isMeant = id !== undefined && applies(id, event);
    const isLetter = /^\p{L}$/u.test(pressed.key) && !hasModifier(event) && !isTextField(event.target);
    const startsSequence = isLetter && !id && !event.shiftKey && pressed.key.toLowerCase() === 'g';
    // A letter that means nothing is most likely part of a word.
    if (isLetter && !id && !startsSequence) typing.startUntilPause(event);
    isAfterG = startsSequence;
    if (!isMeant) return;
    if (commands.has(id)) {
      event.preventDefault();
      commands.run(id, event.key);
    } else if (COMMANDS[id].opensField) {
      typing.start();
      say('That does not apply here');
    }
  });
}
