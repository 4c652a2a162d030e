import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { Agent, fetch } from 'undici';
import { expect, onTestFinished } from 'vitest';
import { eventually, scratchFolder } from './service.ts';

/** Its own certificate authority, on loopback alone, and nothing changed on this machine. */
const CONTAINED = [
  'admin off',
  'local_certs',
  'skip_install_trust',
  'auto_https disable_redirects',
  'default_bind 127.0.0.1',
];

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** The first block of `caddyfile` is its global options. Resolves once `healthUrl` answers. */
export async function startCaddy(caddyfile: string, healthUrl: string, env = {}) {
  const folder = scratchFolder();
  const options = [...CONTAINED, `storage file_system "${folder}"`].join('\n');
  writeFileSync(join(folder, 'Caddyfile'), caddyfile.replace('{', `{\n${options}`));
  const caddy = spawn('caddy', ['run'], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, ...env },
  });
  await once(caddy, 'spawn');
  const closed = once(caddy, 'close');
  onTestFinished(async () => {
    caddy.kill('SIGKILL');
    await closed;
  });
  let log = '';
  caddy.stderr.on('data', (chunk) => (log += chunk));
  const authority = join(folder, 'pki/authorities/local/root.crt');
  const dispatcher = new Agent({ connect: { ca: await eventually(() => readFileSync(authority)) } });
  onTestFinished(() => dispatcher.destroy());
  await eventually(async () => expect((await fetch(healthUrl, { dispatcher })).status).toBe(200));
  return { authority, dispatcher, log: () => log };
}
