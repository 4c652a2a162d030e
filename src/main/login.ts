// Starting the app at login.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { app } from 'electron';
import { requireStablePath } from './cli-command.ts';
import { desktopEntry } from './launchers.ts';

const AT_LOGIN_FLAG = '--at-login';

function launchArgs(): string[] {
  return app.isPackaged ? [AT_LOGIN_FLAG] : [app.getAppPath(), AT_LOGIN_FLAG];
}

/** Electron's login items do not cover Linux. */
function autostartFile(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'autostart', 'intray.desktop');
}

export function wasStartedAtLogin(): boolean {
  if (process.platform === 'darwin') return app.getLoginItemSettings().wasOpenedAtLogin;
  return process.argv.includes(AT_LOGIN_FLAG);
}

export function startsAtLogin(): boolean {
  if (process.platform === 'linux') return existsSync(autostartFile());
  return app.getLoginItemSettings({ args: launchArgs() }).openAtLogin;
}

export function setStartAtLogin(on: boolean): void {
  if (on) requireStablePath();
  if (process.platform !== 'linux') return app.setLoginItemSettings({ openAtLogin: on, args: launchArgs() });
  const file = autostartFile();
  if (!on) return rmSync(file, { force: true });
  const chosenHome = process.env.INTRAY_HOME
    ? ['env', `INTRAY_HOME=${dirname(app.getPath('userData'))}`]
    : [];
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(
    file,
    desktopEntry([...chosenHome, process.env.APPIMAGE ?? process.execPath, ...launchArgs()]),
  );
}
