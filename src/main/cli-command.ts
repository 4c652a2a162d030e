// Runs `intray` on the app's own runtime, and installs it on the PATH.
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { app } from 'electron';
import { IntrayError } from '../shared/errors.ts';
import { type Command, inApplications, SCRIPT_MARK, shellScript, windowsPaths } from './launchers.ts';
import { appFile } from './paths.ts';

/** Makes the app run the rest of its arguments as `intray`. */
export const CLI_FLAG = '--cli';

/** `intray` on the app's own runtime, so that it needs no Node. */
export function ownCli(): Command {
  return {
    command: process.execPath,
    args: [appFile('out/cli/intray.js')],
    env: { ELECTRON_RUN_AS_NODE: '1' },
  };
}

/** On macOS an app that runs from its disk image or from Downloads has no stable path. */
function hasStablePath(): boolean {
  return process.platform !== 'darwin' || !app.isPackaged || app.isInApplicationsFolder();
}

const MOVE_FIRST = 'Move Intray to the Applications folder first.';

export function requireStablePath(): void {
  if (!hasStablePath()) throw new IntrayError('unavailable', MOVE_FIRST);
}

/** Like `ownCli`, with a path that can be saved: an AppImage is mounted at a new path at every start. */
export function stableCli(): Command & { caveat?: string } {
  if (process.env.APPIMAGE) return { command: process.env.APPIMAGE, args: [CLI_FLAG] };
  return hasStablePath() ? ownCli() : { ...inApplications(ownCli()), caveat: MOVE_FIRST };
}

/** Only a package has the launcher that Windows needs. */
export function canInstallCli(): boolean {
  return process.platform === 'win32' ? app.isPackaged : hasStablePath();
}

const isOurs = (path: string): boolean =>
  existsSync(path) && readFileSync(path, 'utf8').includes(SCRIPT_MARK);

/** `marked` is the file that shows whether Intray wrote the one at `path`. */
function claim(path: string, marked = path): void {
  if (existsSync(path) && !isOurs(marked))
    throw new IntrayError('conflict', `Another program is at ${path}. Remove it, then try again.`);
  mkdirSync(dirname(path), { recursive: true });
}

function installScript(): string {
  const path = join(homedir(), '.local', 'bin', 'intray');
  claim(path);
  writeFileSync(path, shellScript(stableCli()), { mode: 0o755 });
  return path;
}

function installWindowsLauncher(): string {
  const local = process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local');
  const file = (ending: string): string => join(local, 'Microsoft', 'WindowsApps', `intray.${ending}`);
  claim(file('exe'), file('paths'));
  writeFileSync(file('paths'), windowsPaths(ownCli()));
  copyFileSync(join(process.resourcesPath, 'bin', 'intray.exe'), file('exe'));
  if (isOurs(file('cmd'))) rmSync(file('cmd'));
  return file('exe');
}

/** Uses a folder that the user owns, so that no password is needed. On Windows it is already on the PATH. */
export function installCli(): { path: string; advice: string | null } {
  requireStablePath();
  const path = process.platform === 'win32' ? installWindowsLauncher() : installScript();
  const folder = dirname(path);
  const isOnPath = process.env.PATH?.split(delimiter).includes(folder);
  return {
    path,
    advice: isOnPath ? null : `If your terminal does not find intray, add ${folder} to your PATH.`,
  };
}
