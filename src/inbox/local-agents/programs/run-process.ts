import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { stripVTControlCharacters } from 'node:util';
import { normalizeSpawnCommand } from 'tinyexec';
import { formatBytes } from '../../../shared/limits.ts';
import { messageOf } from '../../../shared/errors.ts';
import { RESPONDER_LIMITS } from '../../../contract/responders.ts';
import { findProgram, searchPath } from './find-program.ts';
import { kill, killTree, RUN_VARIABLE, startWatchdog } from './process-tree.ts';

export interface Launch {
  command: readonly string[];
  input: string | AsyncIterable<string>;
  signal: AbortSignal;
  /** Added to the minimal environment. */
  env?: NodeJS.ProcessEnv;
  /** Gets stdout as it comes, and may throw to end the run. The program waits while a piece is being taken. */
  onOutput(text: string): Promise<void> | void;
}

const isWindows = process.platform === 'win32';
const STDERR_CHARACTERS = 2000;
/** How long a stray process that has left the tree may hold the pipes open. */
const PIPE_GRACE_MS = 2000;

const BASIC_VARIABLES =
  /^(?:HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|USERNAME|USERPROFILE|(?:LOCAL)?APPDATA|PROGRAM(?:FILES|DATA))$/i;

function inherited(names: RegExp): NodeJS.ProcessEnv {
  const kept = Object.keys(process.env).filter((name) => names.test(name));
  return Object.fromEntries(kept.map((name) => [name, process.env[name]]));
}

async function supervise(program: string, folder: string, launch: Launch): Promise<void> {
  const { input, signal, onOutput } = launch;
  const name = basename(program);
  const runId = randomUUID();
  // A script's interpreter is often beside it.
  const PATH = [...new Set([dirname(program), ...searchPath()])].join(delimiter);
  const { command, args, options } = normalizeSpawnCommand(program, launch.command.slice(1), {
    cwd: folder,
    env: {
      ...inherited(BASIC_VARIABLES),
      PATH,
      NO_COLOR: '1',
      PYTHONUTF8: '1',
      ...launch.env,
      [RUN_VARIABLE]: runId,
    },
    detached: !isWindows,
    windowsHide: true,
  });
  const child = spawn(command, args, { ...options, stdio: 'pipe' });
  await once(child, 'spawn').catch((error: unknown) => {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const why = isMissing
      ? 'the interpreter on its #! line was not found, or that line ends in a Windows line end.'
      : messageOf(error);
    throw new Error(`${program} could not be started: ${why}`);
  });

  let stopped: { error: unknown; killed: Promise<void> } | undefined;
  let stderr = '';
  let outputBytes = 0;
  const stop = (error: unknown): void => void (stopped ??= { error, killed: killTree(child, runId) });
  const onAbort = (): void => stop(signal.reason);
  if (signal.aborted) onAbort();
  signal.addEventListener('abort', onAbort);

  // A program need not read its input.
  pipeline(typeof input === 'string' ? [input] : input, child.stdin).catch(() => {});
  child.stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (stderr = (stderr + text).slice(-STDERR_CHARACTERS)));
  let taken = Promise.resolve();
  let hasExited = false;
  async function take(text: string): Promise<void> {
    if (stopped) return;
    outputBytes += Buffer.byteLength(text);
    if (outputBytes > RESPONDER_LIMITS.outputBytes)
      throw new Error(
        `${name} wrote more than ${formatBytes(RESPONDER_LIMITS.outputBytes)}, and was stopped.`,
      );
    await onOutput(text);
  }
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    // Once the program has gone, the pipe is soon closed, so what is left in it must not wait.
    if (!hasExited) child.stdout.pause();
    taken = taken
      .then(() => take(text))
      .catch(stop)
      .then(() => void child.stdout.resume());
  });
  const stopWatchdog = startWatchdog(child, folder);
  let pipeTimer: NodeJS.Timeout | undefined;
  child.once('exit', () => {
    hasExited = true;
    child.stdout.resume();
    if (!isWindows && child.pid) kill(-child.pid);
    stopWatchdog();
    // After the timer, one more event-loop tick reads whatever the pipes already hold.
    pipeTimer = setTimeout(
      () => setImmediate(() => child.stdio.forEach((pipe) => pipe?.destroy())),
      PIPE_GRACE_MS,
    );
  });

  const [code, endedBy] = (await once(child, 'close')) as [number | null, string | null];
  clearTimeout(pipeTimer);
  await taken;
  signal.removeEventListener('abort', onAbort);
  if (stopped) {
    await stopped.killed;
    throw stopped.error;
  }
  if (code === 0) return;
  const how = code === null ? `was ended by ${endedBy}` : `exited with code ${code}`;
  const errorText = stripVTControlCharacters(stderr).trim();
  throw new Error(errorText === '' ? `${name} ${how}.` : `${name} ${how}:\n${errorText}`);
}

/** Runs a program with no shell, in an empty folder and a minimal environment. If it is stopped, so is all that it started. */
export async function runProcess(launch: Launch): Promise<void> {
  const program = findProgram(launch.command[0] ?? '');
  const folder = mkdtempSync(join(tmpdir(), 'intray-run-'));
  try {
    await supervise(program, folder, launch);
  } finally {
    // A folder that cannot be removed is no reason to lose the answer.
    await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
  }
}

/** Also escapes `@`, which Claude Code reads as a file reference, and terminal control characters. */
function inert(json: string): string {
  return json.replaceAll(
    /[@\u007F-\u009F]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export const inertJson = (value: unknown): string => inert(JSON.stringify(value));

export async function* inertChunks(json: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const chunk of json) yield inert(chunk);
}
