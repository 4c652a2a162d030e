import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** The data folder: the same for the window, `serve` and every other command. */
export function dataFolder(env: NodeJS.ProcessEnv = process.env): string {
  const chosen = env.INTRAY_HOME?.trim();
  // A launcher or an MCP host's config has no shell to expand the tilde.
  if (chosen) return resolve(chosen.replace(/^~(?=$|[\\/])/, () => homedir()));
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'Intray');
  if (process.platform === 'win32')
    return join(env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local'), 'Intray');
  return join(env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'intray');
}
