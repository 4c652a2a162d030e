import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join, resolve, sep } from 'node:path';

const LOCAL_SYSTEM = '*S-1-5-18';

/** Makes a folder that only this user can open. Windows ignores modes, and only a user's profile is private there. */
export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (process.platform !== 'win32') return chmodSync(folder, 0o700);
  const path = resolve(folder);
  if (path.toLowerCase().startsWith(homedir().toLowerCase() + sep)) return;
  const { SystemRoot = String.raw`C:\Windows`, USERDOMAIN } = process.env;
  const user = [USERDOMAIN, userInfo().username].filter(Boolean).join('\\');
  const grants = [user, LOCAL_SYSTEM].map((name) => `${name}:(OI)(CI)F`);
  execFileSync(join(SystemRoot, 'System32', 'icacls.exe'), [path, '/inheritance:r', '/grant:r', ...grants], {
    stdio: 'pipe',
    windowsHide: true,
  });
}
