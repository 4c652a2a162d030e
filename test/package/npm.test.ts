import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, globSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { x } from 'tinyexec';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { completeATask } from './journey.ts';

const project = mkdtempSync(join(tmpdir(), 'intray-npm-'));
const entry = join(project, 'node_modules/intray/out/cli/intray.js');
const env = { INTRAY_HOME: join(project, 'inbox'), XDG_CACHE_HOME: join(project, 'cache') };
const inProject = { cwd: project, env: { ...process.env, ...env } };

async function intray(...args: string[]) {
  const command = join(project, 'node_modules/.bin/intray');
  const { stdout } = await x(command, [...args, '--json'], { nodeOptions: inProject, throwOnError: true });
  return JSON.parse(stdout);
}

async function startServer(...args: string[]) {
  const server = spawn(process.execPath, [entry, ...args, '--json'], inProject);
  const exited = once(server, 'exit');
  onTestFinished(async () => {
    server.kill();
    await exited;
  });
  await once(createInterface(server.stdout), 'line');
}

beforeAll(async () => {
  await x('npm', ['pack', '--pack-destination', project], { throwOnError: true });
  const [tarball] = readdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  await x(
    'npm',
    ['install', '--prefer-offline', '--no-audit', '--prefix', project, join(project, tarball!)],
    {
      throwOnError: true,
    },
  );
});

afterAll(() => rmSync(project, { recursive: true, force: true, maxRetries: 5 }));

test('the packed command brings no Electron', () => {
  const installed = readdirSync(join(project, 'node_modules'));
  expect(installed).toContain('better-sqlite3');
  expect(installed.filter((name) => name.includes('electron'))).toEqual([]);
});

test('the packed command holds no set-up code', () => {
  const scripts = globSync(join(project, 'node_modules/intray/**/*.{js,mjs,ts}'));
  expect(scripts).toContain(entry);
  expect(scripts.filter((file) => /toolchain|micromamba/.test(readFileSync(file, 'utf8')))).toEqual([]);
});

test('outside the checkout it serves, relays and speaks MCP', async () => {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const port = String((probe.address() as AddressInfo).port);
  await once(probe.close(), 'close');
  const url = `http://127.0.0.1:${port}`;
  await startServer('relay', 'serve', '--port', port, '--public-url', url, '--data', 'relay');
  await startServer('serve', '--handle', 'ana');
  const { code } = await intray('relay', 'invite', '--data', 'relay');
  await intray('connect', url, '--invite', code);
  await expect
    .poll(() => intray('status'))
    .toMatchObject({ publicAddress: `${url}/a2a/ana/main/`, relay: { state: 'connected' } });
  await completeATask(intray);
  await intray('settings', 'set', 'web-port', '0');
  const page = await fetch((await intray('devices', 'add', 'laptop')).url);
  expect(await page.text()).toContain('<title>Intray</title>');

  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [entry, 'mcp'], env }));
  const listed = await client.callTool({ name: 'list_tasks', arguments: { folder: 'done' } });
  expect(JSON.stringify(listed)).toContain('Thursday');
});

test.each(['18.20.0', '20.20.2', '22.18.0', '23.11.0'])(
  'on Node %s it names the version that it needs',
  async (version) => {
    const pretend = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'${version}'})`;
    const { exitCode, stderr } = await x(process.execPath, ['--import', pretend, entry, 'serve'], {
      nodeOptions: inProject,
    });
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(new RegExp(`^Intray needs Node 24 .* this is Node ${version}`));
  },
);
