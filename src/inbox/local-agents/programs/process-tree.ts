// Ends every process that a run has started, when the run is stopped and when Intray itself is killed.
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { promisify } from 'node:util';

/** Each run's environment holds its own value of this, which a daemon keeps when it leaves its parent. */
export const RUN_VARIABLE = 'RESPONDER_RUN_ID';

const isWindows = process.platform === 'win32';
const execFileAsync = promisify(execFile);

export function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has already gone.
  }
}

/** Also finds descendants that left the process group, as an agent's own shell commands do. */
async function descendantsOf(root: number): Promise<number[]> {
  const { stdout } = await execFileAsync('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']);
  const rows = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  const children = Map.groupBy(rows, ([, parent]) => parent);
  const tree = new Set([root]);
  for (const pid of tree) for (const [child] of children.get(pid) ?? []) if (child) tree.add(child);
  return [...tree].slice(1);
}

async function processesOfRun(runId: string): Promise<number[]> {
  const mark = `${RUN_VARIABLE}=${runId}`;
  if (process.platform !== 'linux') {
    const { stdout } = await execFileAsync('ps', ['-xEww', '-o', 'pid=,command='], { maxBuffer: Infinity });
    return stdout.split('\n').flatMap((line) => (line.includes(mark) ? Number.parseInt(line) : []));
  }
  const found: number[] = [];
  for (const pid of (await readdir('/proc')).map(Number).filter(Boolean))
    if ((await readFile(`/proc/${pid}/environ`).catch(() => null))?.includes(mark)) found.push(pid);
  return found;
}

export async function killTree(child: ChildProcess, runId: string): Promise<void> {
  const { pid } = child;
  const isRunning = pid !== undefined && child.exitCode === null && child.signalCode === null;
  if (isWindows) {
    if (isRunning)
      await execFileAsync('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true }).catch(() =>
        child.kill(),
      );
    return;
  }
  if (isRunning) for (const each of [-pid, ...(await descendantsOf(pid).catch(() => []))]) kill(each);
  for (const each of await processesOfRun(runId).catch(() => [])) kill(each);
}

function watchdogCommand(pid: number, folder: string): [string, string[]] {
  if (!isWindows) {
    const script = 'read -r _ || { kill -s KILL -- "-$1"; rm -rf -- "$2"; }';
    return ['/bin/sh', ['-c', script, 'intray-watchdog', String(pid), folder]];
  }
  // Windows ends Node's children with it, but not theirs, such as the program behind a .cmd shim. Those still
  // name their dead parent.
  const script = `foreach ($p in Get-CimInstance Win32_Process -Filter 'ParentProcessId=${pid}') { taskkill /pid $p.ProcessId /t /f }`;
  return ['cmd.exe', ['/d', '/c', `set /p line= || powershell -NoProfile -Command "${script}"`]];
}

/**
 * Intray cannot clean up once it is killed, so a shell process does it if its stdin closes with no line written.
 * Returns the function that stops the watchdog.
 */
export function startWatchdog({ pid }: ChildProcess, folder: string): () => void {
  if (pid === undefined) return () => {};
  const watchdog = spawn(...watchdogCommand(pid, folder), {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    windowsHide: true,
    windowsVerbatimArguments: true,
  });
  // The run goes on if the watchdog cannot start. It has no stdin if file handles have run out.
  watchdog.on('error', () => {}).stdin?.on('error', () => {});
  return () => void watchdog.stdin?.end('done\n');
}
