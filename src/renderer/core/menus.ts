// Gives the main process the commands for the native menus.
import { call } from './api.ts';
import { COMMAND_IDS, type CommandId, COMMANDS, pressesOf } from './commands.ts';

const MENUS = { task: 'task', decide: 'task', write: 'reply', list: 'view', go: 'go', app: 'file' } as const;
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
