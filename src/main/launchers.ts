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

/** cmd.exe reads a script in the console's code page, so the part of a path that holds the user's name stays a variable. */
export function batchScript({ command, args, env = {} }: Command, localAppData: string): string {
  const escape = (word: string): string => word.replaceAll('%', '%%');
  const quote = (word: string): string => `"${escape(word).replace(escape(localAppData), '%LOCALAPPDATA%')}"`;
  return [
    '@echo off',
    `rem ${SCRIPT_MARK}`,
    'setlocal',
    ...Object.entries(env).map(([name, value]) => `set ${name}=${value}`),
    `${[command, ...args].map(quote).join(' ')} %*`,
    '',
  ].join('\r\n');
}

export function desktopEntry(words: string[]): string {
  // The Desktop Entry specification escapes twice: inside the quotes, then for the file.
  const quote = (word: string): string =>
    `"${word.replaceAll(/["`$\\]/g, '\\$&')}"`.replaceAll('\\', '\\\\').replaceAll('%', '%%');
  return `[Desktop Entry]\nType=Application\nName=Intray\nExec=${words.map(quote).join(' ')}\n`;
}
