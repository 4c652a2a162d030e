// Release 0.1.0, for the figures that are measured beside it.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

const COMMIT = '5db73de';
const FLAG = '--baseline=';

/** Its built `intray`: from the checkout that `--baseline=DIR` names, or else built from git, once, in the cache. */
export function baselineCli(): string {
  const given = process.argv.find((word) => word.startsWith(FLAG))?.slice(FLAG.length);
  const folder = given ? resolve(given) : join(homedir(), '.cache/intray/baseline');
  const cli = join(folder, 'out/cli/intray.js');
  if (existsSync(cli)) return cli;
  if (given) throw new Error(`${cli} is missing. Run \`npm ci\` in that checkout of 0.1.0.`);
  mkdirSync(folder, { recursive: true });
  const root = join(import.meta.dirname, '../..');
  const input = execFileSync('git', ['archive', COMMIT], { cwd: root, maxBuffer: Infinity });
  execFileSync('tar', ['-x'], { cwd: folder, input });
  execFileSync('npm', ['ci'], { cwd: folder, stdio: ['ignore', 2, 2] });
  return cli;
}

/** The same checkout, with its desktop app built. */
export function baselineApp(): string {
  const folder = resolve(baselineCli(), '../../..');
  if (!existsSync(join(folder, 'out/main/index.js')))
    execFileSync('npm', ['run', 'build'], { cwd: folder, stdio: ['ignore', 2, 2] });
  return folder;
}
