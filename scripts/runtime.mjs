// Helpers for the scripts that start programs. They must run on an old Node too.
import { spawn } from 'node:child_process';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where set-up keeps the programs that it provides, for all of a user's clones. */
export function toolchainFolder() {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'intray', 'toolchain');
}

/**
 * Like `exec`: the program gets the terminal and the signals, and this process exits as it does.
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
