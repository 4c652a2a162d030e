import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { request } from 'undici';
import { createClient } from '../../src/cli/client.ts';
import type { CallApi } from '../../src/contract/api.ts';
import { withInlineFiles } from '../../test/support/files.ts';

export const CLI = join(import.meta.dirname, '../../out/cli/intray.js');

const atExit: (() => void)[] = [];
process.on('exit', () => atExit.toReversed().forEach((run) => run()));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/** A folder that goes when the benchmark ends. */
export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), 'intray-bench-'));
  atExit.push(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export interface Reading extends NodeJS.MemoryUsage {
  peakRss: number;
  cpuMs: number;
  /** Of the event loop, between `watch` and the next reading. */
  longestStallMs: number;
}

/** Starts a Node program that prints one JSON line when it is ready. `BENCH_NODE_FLAGS` can add a profiler. */
export async function startProgram(args: string[], env: object = {}) {
  const probe = pathToFileURL(join(import.meta.dirname, 'probe.mjs')).href;
  const flags = ['--expose-gc', '--import', probe, ...(process.env.BENCH_NODE_FLAGS?.split(' ') ?? [])];
  const child = spawn(process.execPath, [...flags, ...args], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  atExit.push(() => child.kill('SIGKILL'));
  const exited = once(child, 'exit');
  const [line] = await Promise.race([once(createInterface(child.stdout!), 'line'), exited]);
  const ready = typeof line === 'string' ? JSON.parse(line) : { error: 'it ended' };
  if (ready.error) throw new Error(`${args.join(' ')} did not start: ${JSON.stringify(ready.error)}`);
  return {
    pid: child.pid!,
    ready,
    /** `collect` runs the garbage collector first; `watch` starts to look for stalls. */
    async probe(question: 'read' | 'collect' | 'watch' = 'read'): Promise<Reading> {
      child.send(question);
      return (await once(child, 'message'))[0];
    },
    async stop(): Promise<void> {
      child.kill();
      await exited;
    },
  };
}

/** Where and how a benchmark calls. */
export interface Target {
  address: string;
  key?: string;
}

/** A new key, with no rate limit, for the contact of this name. */
export async function keyFor(call: CallApi, name: string): Promise<Required<Target>> {
  const { address, key } = await call('keys.create', {
    name,
    addKey: true,
    sendsPerMinute: 0,
    readsPerMinute: 0,
  });
  return { address, key };
}

/** The built `intray serve`, as `ana`, with a key for the contact `bo`. */
export async function startIntray(home = scratch(), cli = CLI) {
  const program = await startProgram([cli, 'serve', '--json', '--handle', 'ana', '--port', '0'], {
    INTRAY_HOME: home,
  });
  const call = withInlineFiles(createClient(home));
  return { ...program, ...(await keyFor(call, 'bo')), home, call };
}

export async function startSdkServer(folder = scratch(), ...flags: string[]) {
  const program = await startProgram([
    join(import.meta.dirname, 'sdk-server.ts'),
    join(folder, 'tasks.db'),
    ...flags,
  ]);
  return { ...program, ...(program.ready as Required<Target>), folder };
}

export function headersFor({ key }: Target): Record<string, string> {
  return {
    'content-type': 'application/json',
    'a2a-version': '1.0',
    ...(key && { authorization: `Bearer ${key}` }),
  };
}

/** Posts `body` to `path` under the address or, with no body, gets it. Throws on any kind of refusal. */
export async function fetchText(
  target: Target,
  path: string,
  body?: object,
  version = '1.0',
): Promise<string> {
  const response = await request(target.address + path, {
    method: body ? 'POST' : 'GET',
    headers: { ...headersFor(target), 'a2a-version': version },
    body: body && (body instanceof Buffer ? body : JSON.stringify(body)),
  });
  const text = await response.body.text();
  if (response.statusCode >= 300 || text.slice(0, 50).includes('"error"'))
    throw new Error(text.slice(0, 500));
  return text;
}

export async function rpc(target: Target, method: string, params: unknown): Promise<any> {
  return JSON.parse(await fetchText(target, '', { jsonrpc: '2.0', id: 1, method, params })).result;
}

export async function sendText(target: Target, text: string, fields = {}): Promise<{ id: string }> {
  const message = { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text }], ...fields };
  return (await rpc(target, 'SendMessage', { message, configuration: { returnImmediately: true } })).task;
}
