// The text of the small files that start Intray. Each format quotes a path in its own way.

export interface Command {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/** Marks a script as ours to overwrite. */
export const SCRIPT_MARK = 'Written by the Intray app';

export function shellScript({ command, args, env = {} }: Command): string {
  const quote = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;
  const variables = Object.entries(env).map(([name, value]) => `${name}=${quote(value)} `);
  const words = [command, ...args].map(quote).join(' ');
  return `#!/bin/sh\n# ${SCRIPT_MARK}\n${variables.join('')}exec ${words} "$@"\n`;
}

/** What `resources/bin/intray.cs` reads. */
export function windowsPaths({ command, args }: Command): string {
  return [command, ...args, SCRIPT_MARK, ''].join('\r\n');
}

/** The command as it will be once its app has been moved to the Applications folder of a Mac. */
export function inApplications({ command, args, env }: Command): Command {
  const moved = (path: string): string => path.replace(/^.*(?=\/[^/]+\.app\/Contents\/)/, '/Applications');
  return { command: moved(command), args: args.map(moved), env };
}

export function desktopEntry(words: string[]): string {
  // The Desktop Entry specification escapes twice: inside the quotes, then for the file.
  const quote = (word: string): string =>
    `"${word.replaceAll(/["`$\\]/g, '\\$&')}"`.replaceAll('\\', '\\\\').replaceAll('%', '%%');
  return `[Desktop Entry]\nType=Application\nName=Intray\nExec=${words.map(quote).join(' ')}\n`;
}
