// Runs `intray` on the app's own runtime, and installs it on the PATH.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { app } from 'electron';
import { IntrayError } from '../shared/errors.ts';
import { batchScript, type Command, SCRIPT_MARK, shellScript } from './launchers.ts';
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

/** Like `ownCli`, with a path that can be saved: an AppImage is mounted at a new path at every start. */
export function stableCli(): Command {
  return process.env.APPIMAGE ? { command: process.env.APPIMAGE, args: [CLI_FLAG] } : ownCli();
}

/** On macOS an app that runs from its disk image or from Downloads has no stable path. */
export function canInstallCli(): boolean {
  return process.platform !== 'darwin' || !app.isPackaged || app.isInApplicationsFolder();
}

/** Uses a folder that the user owns, so that no password is needed. On Windows it is already on the PATH. */
function scriptFor(cli: Command): { folder: string; name: string; text: string } {
  if (process.platform !== 'win32')
    return { folder: join(homedir(), '.local', 'bin'), name: 'intray', text: shellScript(cli) };
  const local = process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local');
  return {
    folder: join(local, 'Microsoft', 'WindowsApps'),
    name: 'intray.cmd',
    text: batchScript(cli, local),
  };
}

export function installCli(): { path: string; advice: string | null } {
  if (!canInstallCli()) throw new IntrayError('unavailable', 'Move Intray to the Applications folder first.');
  const { folder, name, text } = scriptFor(stableCli());
  const path = join(folder, name);
  if (existsSync(path) && !readFileSync(path, 'utf8').includes(SCRIPT_MARK))
    throw new IntrayError('conflict', `Another program is at ${path}. Remove it, then try again.`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
  const isOnPath = process.env.PATH?.split(delimiter).includes(folder);
  return {
    path,
    advice: isOnPath ? null : `If your terminal does not find intray, add ${folder} to your PATH.`,
  };
}
