import { accessSync, constants, existsSync, globSync, lstatSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { IntrayError } from '../../../shared/errors.ts';
import type { ShellContext } from '../../../contract/responders.ts';

const isWindows = process.platform === 'win32';

// An app that was started from the Dock or a menu does not get the shell's PATH.
const USUAL_FOLDERS = isWindows
  ? ['~/.local/bin', '~/AppData/Roaming/npm', '~/scoop/shims']
  : [
      '~/.local/bin',
      '~/.claude/local',
      '~/.npm-global/bin',
      '~/.bun/bin',
      '~/.volta/bin',
      '/opt/homebrew/bin',
      '/usr/local/bin',
    ];

const expandHome = (path: string): string => (/^~[\\/]/.test(path) ? join(homedir(), path.slice(2)) : path);
const hasFolder = (name: string): boolean => name.includes('/') || (isWindows && name.includes('\\'));
let nodeVersions: string[] | undefined;

export function searchPath(path = process.env.PATH ?? ''): string[] {
  nodeVersions ??= globSync('.nvm/versions/node/*/bin', { cwd: homedir() })
    .toSorted((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((folder) => `~/${folder}`);
  const folders = [...path.split(delimiter), ...USUAL_FOLDERS, ...nodeVersions].map(expandHome);
  return [...new Set(folders.filter(isAbsolute))];
}

function isFile(path: string): boolean {
  try {
    // A Windows Store alias, such as python.exe, is a link that only starting it can follow.
    return isWindows ? !lstatSync(path).isDirectory() : statSync(path).isFile();
  } catch {
    return false;
  }
}

function canRun(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Returns the program's full path, or throws an error that says why it cannot be run. */
export function findProgram(given: string, shell?: ShellContext): string {
  const name = expandHome(given.trim());
  const refuse = (why: string): IntrayError => new IntrayError('invalid_params', why, { field: 'program' });
  if (hasFolder(name) && !isAbsolute(name) && !shell)
    throw refuse(`Each run starts in an empty folder, so give the full path of ${name}.`);
  const places = hasFolder(name)
    ? [resolve(shell?.folder ?? '', name)]
    : searchPath(shell?.path).map((folder) => join(folder, name));
  const endings = isWindows ? ['.exe', '.com', '.cmd', '.bat', ''] : [''];
  const files = places.flatMap((place) => endings.map((ending) => place + ending)).filter(isFile);
  const found = files.find(canRun);
  if (found) return found;
  if (files[0])
    throw refuse(`${files[0]} is not executable. Run chmod +x on it, or put its interpreter first.`);
  if (/\s-|^[^\\/]+\s/.test(name))
    throw refuse(`There is no program called "${name}". No shell is used, so give each argument by itself.`);
  if (hasFolder(name)) throw refuse(`There is no program at ${places[0]}.`);
  throw refuse(
    `${name} was not found on the PATH or in the usual folders. Install it, or give its full path.`,
  );
}

/** Makes absolute the program's path, and each argument that names a file in the shell's working folder. */
export function pinCommand([name = '', ...args]: string[], shell: ShellContext): string[] {
  const pinned = args.map((arg) => {
    const path = resolve(shell.folder, arg);
    const isPath = hasFolder(arg) ? existsSync(path) : arg.includes('.') && isFile(path);
    return isPath && !isAbsolute(arg) ? path : arg;
  });
  return [findProgram(name, shell), ...pinned];
}
