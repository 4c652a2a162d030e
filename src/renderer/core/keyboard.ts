import { createKeybindingsHandler } from 'tinykeys';
import { call } from './api.ts';
import type { CommandRegistry } from './command-registry.ts';
import { COMMAND_IDS, type CommandId, COMMANDS, pressesOf } from './commands.ts';

const TEXT_FIELDS = 'textarea, select, input:not([type=checkbox], [type=radio])';
const PRESSABLE = 'button, summary, input, [role=link], [role=tab], [role=radio]';

export function isTextField(target: EventTarget | null): target is HTMLElement {
  return target instanceof HTMLElement && target.matches(TEXT_FIELDS);
}

/** On a Cyrillic, Greek, Hebrew or Arabic layout, a shortcut matches the Latin letter on the same physical key. */
function inLatin(event: KeyboardEvent): KeyboardEvent {
  const letter = /^Key([A-Z])$/.exec(event.code)?.[1];
  if (!letter || !/^(?!\p{Script=Latin})[\p{L}\p{M}]$/u.test(event.key)) return event;
  const { code, shiftKey, ctrlKey, altKey, metaKey } = event;
  return new KeyboardEvent(event.type, { key: letter, code, shiftKey, ctrlKey, altKey, metaKey });
}

function applies(id: CommandId, event: KeyboardEvent): boolean {
  const { whileTyping, repeats } = COMMANDS[id];
  if (event.repeat && !repeats) return false;
  if (isTextField(event.target)) return whileTyping === true;
  return !(id === 'list.open' && event.target instanceof Element && event.target.closest(PRESSABLE));
}

export function bindKeys(commands: CommandRegistry): void {
  let matched: CommandId | undefined;
  const bindings = Object.fromEntries(
    COMMAND_IDS.flatMap((id) => (COMMANDS[id].keys ?? []).map((keys) => ({ id, keys })))
      // Sequences first, or the `d` of `g d` would decline a task.
      .toSorted((a, b) => b.keys.split(' ').length - a.keys.split(' ').length)
      .map(({ id, keys }) => [keys, () => void (matched = id)]),
  );
  const newMatcher = (): EventListener => createKeybindingsHandler(bindings, { ignore: () => false });
  let match = newMatcher();

  window.addEventListener('keydown', (event) => {
    const inMenu = event.target instanceof Element && event.target.closest('[role=menu]');
    if (event.isComposing || event.defaultPrevented || inMenu || commands.isSuspended()) return;
    match(inLatin(event));
    const id = matched;
    matched = undefined;
    // A new matcher drops any half-entered key sequence.
    if (id || isTextField(event.target)) match = newMatcher();
    if (!id || !applies(id, event) || !commands.has(id)) return;
    event.preventDefault();
    commands.run(id);
  });
}

const MENUS = { task: 'task', write: 'reply', list: 'view', go: 'go', app: 'file' } as const;
const HELP_MENU: CommandId[] = ['go.guide', 'app.palette', 'app.help'];

export function publishMenus(): Promise<null> {
  return call('desktop.setMenu', {
    commands: COMMAND_IDS.filter((id) => !COMMANDS[id].keysOnly).map((id) => {
      const { label, group } = COMMANDS[id];
      const [press, second] = pressesOf(id);
      // macOS binds every accelerator that it shows, so a menu names only keys that are safe while typing.
      const shown = press && !second && (COMMANDS[id].whileTyping || window.intray.platform !== 'darwin');
      const keys = shown ? press.join('+').replace('$mod', 'CmdOrCtrl') : undefined;
      return { id, label, keys, menu: HELP_MENU.includes(id) ? 'help' : MENUS[group] };
    }),
  });
}
