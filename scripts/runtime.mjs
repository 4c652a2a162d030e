// Shared by the set-up script and the `intray` command, both of which may be started by an old Node.
import { spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const NODE_NEEDED = `Intray needs Node 24 or later (or 22, from 22.19), and this is Node ${process.versions.node}.`;

export function isNodeRecent() {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  return major >= 24 || (major === 22 && minor >= 19);
}

/** Where set-up keeps the programs that it provides, for all of a user's clones. */
export function toolchainFolder() {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'intray', 'toolchain');
}

/**
 * Runs a program in this one's place: it gets the terminal and the signals, and its end is ours.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} [options]
 */
export function handOver(command, args, options) {
  const child = spawn(command, args, { stdio: 'inherit', ...options });
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(signal, () => child.kill(signal));
  }
  child.on('exit', (code, signal) => {
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
    process.exit(code ?? 1);
  });
}

export function hasDisplay() {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

/** Chromium will not start its sandbox as root. */
export function chromiumFlags() {
  return process.getuid?.() === 0 ? ['--no-sandbox'] : [];
}
