import type { Output } from '../../contract/api.ts';
import { type CliCommand, variablesFor, withCaveat } from './cli-command.ts';

/** The host's own limit is this much longer, so that `intray hook` ends by itself. */
const SPARE_SECONDS = 30;

/** With `exec`, the host is the hook's parent, and the hook can see it end. */
function forPosixShell(words: string[], variables: [string, string][]): string {
  const quote = (word: string): string =>
    /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
  return [...variables.map(([name, value]) => `${name}=${quote(value)}`), 'exec', ...words.map(quote)].join(
    ' ',
  );
}

function forCmd(words: string[], variables: [string, string][]): string {
  const settings = variables.map(([name, value]) => `set "${name}=${value}"`);
  return [...settings, words.map((word) => `"${word}"`).join(' ')].join(' && ');
}

/** What to paste into each host, so that its permission prompts come to the Inbox. */
export function hookConfigs(cli: CliCommand, home: string): Output<'hook.configs'> {
  const variables = variablesFor(cli, home);
  function config(minutes: number, line: typeof forCmd): string {
    const command = line([cli.command, ...cli.args, 'hook', '--wait', `${minutes}m`], variables);
    const hook = { type: 'command', command, timeout: minutes * 60 + SPARE_SECONDS };
    return JSON.stringify({ hooks: { PermissionRequest: [{ hooks: [hook] }] } }, null, 2);
  }
  // Claude Code shows its own prompt while the hook waits. Codex shows none until the hook ends, so it waits less.
  return withCaveat(cli, [
    { host: 'Claude Code', where: '~/.claude/settings.json', config: config(60, forPosixShell) },
    {
      host: 'Codex',
      where: '~/.codex/hooks.json. Codex asks you to trust it when it next starts',
      config: config(5, process.platform === 'win32' ? forCmd : forPosixShell),
    },
  ]);
}
