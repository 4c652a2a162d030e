import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const CLI = fileURLToPath(new URL('../../out/cli/intray.js', import.meta.url));

const start = (home: string, args: string[], env: object) =>
  spawn(process.execPath, [CLI, ...args], { env: { ...process.env, INTRAY_HOME: home, ...env } });

/** Runs the built command to its end. */
export async function runCli(home: string, args: string[], { env = {}, input = '' as string | Buffer } = {}) {
  const child = start(home, args, env);
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { code, stdout, stderr };
}

/** The `--json` result of a command that must succeed. */
export async function cliJson(home: string, ...args: string[]) {
  const { code, stdout, stderr } = await runCli(home, ['--json', ...args]);
  if (code !== 0) throw new Error(`intray ${args.join(' ')} failed: ${stdout}${stderr}`);
  return JSON.parse(stdout);
}

/** Starts a command that prints one JSON line when it is ready, such as `serve`. It is killed when the test ends. */
export async function startCli(home: string, args: string[], env = {}) {
  const child = start(home, ['--json', ...args], env);
  const closed = once(child, 'close');
  const stderr = text(child.stderr);
  async function kill(signal: NodeJS.Signals = 'SIGKILL') {
    child.kill(signal);
    return (await closed)[0];
  }
  onTestFinished(() => kill());
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), closed]);
  const ready = typeof line === 'string' ? JSON.parse(line) : { error: await stderr };
  if (ready.error) throw new Error(`intray ${args.join(' ')} failed: ${JSON.stringify(ready.error)}`);
  return { child, ready, kill };
}
