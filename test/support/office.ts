// An office network on loopback: a real proxy that wants a password, an authority of its own, and hosts that only the
// proxy can name.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, connect, type Server } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { onTestFinished } from 'vitest';
import { sparePort } from '../cluster/nats-servers.ts';
import { eventually, scratchFolder } from './service.ts';

export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

export async function startOffice({ signIn = true } = {}) {
  const folder = scratchFolder();
  const [authority, key] = [join(folder, 'authority.pem'), join(folder, 'key.pem')];
  const request =
    'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=office -addext';
  execFileSync(
    'openssl',
    [...request.split(' '), 'subjectAltName=DNS:*.office.test', '-out', authority, '-keyout', key],
    { stdio: 'pipe' },
  );

  // The proxy hands everything to this, which goes by the port alone and never leaves loopback.
  const asked: string[] = [];
  const exit = createServer().on('connect', ({ url }, socket) => {
    asked.push(url);
    const host = connect(Number(url.split(':').at(-1)), '127.0.0.1');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, host, socket, () => {});
  });
  const port = await sparePort();
  const settings = [
    `Port ${port}`,
    'Listen 127.0.0.1',
    `Upstream http 127.0.0.1:${await listenOnLoopback(exit)}`,
  ];
  writeFileSync(
    join(folder, 'proxy.conf'),
    [...settings, signIn ? 'BasicAuth ana sesame' : '', ''].join('\n'),
  );
  const proxy = spawn('tinyproxy', ['-d', '-c', join(folder, 'proxy.conf')], { stdio: 'ignore' });
  onTestFinished(() => void proxy.kill('SIGKILL'));
  await once(proxy, 'spawn');
  await eventually(() => once(connect(port, '127.0.0.1').end(), 'connect'));

  return {
    asked,
    authority,
    proxyHost: `127.0.0.1:${port}`,
    proxy: `http://ana:sesame@127.0.0.1:${port}`,
    /** Puts TLS in front of a port, and returns the https address. */
    async publish(name: string, inner: number | string) {
      const front = createTlsServer({ cert: readFileSync(authority), key: readFileSync(key) }, (socket) =>
        pipeline(socket, connect(Number(inner), '127.0.0.1'), socket, () => {}),
      );
      return `https://${name}.office.test:${await listenOnLoopback(front)}`;
    },
  };
}
