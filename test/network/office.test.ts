import { createServer, request } from 'node:http';
import { Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { firstToConnect } from '../../src/shared/http/first-to-connect.ts';
import { createGuardedClient } from '../../src/shared/http/guarded-client.ts';
import { openSocket } from '../../src/shared/http/open-socket.ts';
import { proxiesFor, setSystemProxy } from '../../src/shared/http/proxy-settings.ts';
import { startCli } from '../support/cli.ts';
import { createClient } from '../../src/cli/client.ts';
import { listenOnLoopback, startOffice } from '../support/office.ts';
import { startReceiver } from '../support/receiver.ts';
import { scratchFolder, startTestService } from '../support/service.ts';
import { workInOffice } from './work-in-office.ts';

const loopback = async () => [{ address: '127.0.0.1', family: 4 }];

describe("a host's addresses", () => {
  const addresses = ['6a', '6b', '4a'].map((address) => ({ address, family: Number(address[0]) }));
  const failure = (code: string) => Object.assign(new Error(code), { code });

  test('a slow first address still wins after the others have started and failed', async () => {
    const [tried, slow, socket] = [[], Promise.withResolvers<Socket>(), new Socket()];
    const attempt = (address: string, signal: AbortSignal) =>
      tried.push({ address, signal }) === 1 ? slow.promise : Promise.reject(failure('ENETUNREACH'));
    const connecting = firstToConnect(addresses, attempt, new AbortController().signal);
    await expect.poll(() => tried.map(({ address }) => address)).toEqual(['6a', '4a', '6b']);
    slow.resolve(socket);
    expect([await connecting, tried[0].signal.aborted]).toEqual([socket, false]);
  });

  test('one that hangs is given up when another connects, and a refusal says more than a missing route', async () => {
    const [signals, socket] = [[], new Socket()];
    const { signal } = new AbortController();
    const attempt = (_: string, own: AbortSignal) =>
      signals.push(own) === 1 ? new Promise<Socket>(() => {}) : Promise.resolve(socket);
    expect(await firstToConnect(addresses, attempt, signal)).toBe(socket);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
    const refuse = (address: string) =>
      Promise.reject(failure(address === '4a' ? 'ECONNREFUSED' : 'ENETUNREACH'));
    await expect(firstToConnect(addresses, refuse, signal)).rejects.toThrow('ECONNREFUSED');
  });
});

test.each([
  ['https://a.example', '', true],
  ['https://a.example', 'b.example, A.example', false],
  ['https://x.a.example', '.a.example', false],
  ['https://x.a.example', '*.a.example', false],
  ['https://xa.example', 'a.example', true],
  ['https://a.example', 'a.example:8443', true],
  ['https://a.example', 'a.example:443', false],
  ['https://10.1.2.3', 'fd00::/8 10.0.0.0/8', false],
  ['https://[fd00::1]', 'fd00::1', false],
  ['https://a.example', '*', false],
  ['https://localhost', '', false],
  ['http://a.example', '', false],
])('%s with NO_PROXY=%s is proxied: %s', async (url, exempt, isProxied) => {
  const [proxy] = await proxiesFor(new URL(url), { HTTPS_PROXY: ' proxy:3128 ', no_proxy: exempt });
  expect(proxy?.href).toBe(isProxied ? 'http://proxy:3128/' : undefined);
});

test("the system's proxies are tried in its order, and SOCKS is never taken for a direct connection", async () => {
  const url = new URL('https://a.example');
  onTestFinished(() => setSystemProxy(undefined));
  setSystemProxy(async () => 'SOCKS5 s:1; PROXY p:2;HTTPS q:3; DIRECT');
  expect((await proxiesFor(url, {})).map(String)).toEqual(['http://p:2/', 'https://q:3/', 'null']);
  setSystemProxy(async () => 'SOCKS5 s:1');
  await expect(proxiesFor(url, {})).rejects.toThrow('SOCKS');
  await expect(proxiesFor(url, { ALL_PROXY: 'socks5://s:1' })).rejects.toThrow('SOCKS');
});

describe.runIf(process.platform === 'linux')('behind a real proxy', () => {
  test('`intray serve` reaches its relay, a webhook and a remote agent', async () => {
    const [office, home] = [await startOffice(), scratchFolder()];
    await startCli(home, ['serve', '--handle=ana'], {
      HTTPS_PROXY: office.proxy,
      SSL_CERT_FILE: office.authority,
    });
    await workInOffice(office, createClient(home).call);
  });

  test("a stranger's host is checked here, and the proxy is given its address", async () => {
    const [office, receiver] = [await startOffice(), await startReceiver()];
    const url = new URL(await office.publish('hook', receiver.port));
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('HTTPS_PROXY', office.proxy);
    const unknown = () => Promise.reject(new Error('no such host'));
    for (const [lookup, cause] of [
      [loopback, 'not public'],
      [unknown, 'no such host'],
    ] as const) {
      const client = createGuardedClient(lookup);
      const post = { headers: {}, body: Buffer.from('{}'), signal: new AbortController().signal };
      await expect(client.post(url.href, post, [])).rejects.toThrow(cause);
      await client.close();
    }
    expect(office.asked).toEqual([]);

    // This process does not trust the office's authority.
    await expect(openSocket(url, { lookup: loopback, isPinned: true })).rejects.toThrow('self-signed');
    expect(office.asked).toEqual([`127.0.0.1:${url.port}`]);
    vi.stubEnv('HTTPS_PROXY', office.proxyHost);
    await expect(openSocket(url)).rejects.toThrow('user name and password');
    expect(receiver.connections()).toBe(0);
  });
});

test("the doctor finds a tunnel of the owner's that holds streams back", async () => {
  const ana = await startTestService();
  let isBuffering = false;
  const tunnel = createServer((incoming, outgoing) => {
    const inner = request(new URL(incoming.url, ana.address), { headers: incoming.headers }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers);
      if (isBuffering)
        buffer(answer).then(
          (body) => outgoing.end(body),
          () => {},
        );
      else answer.on('error', () => {}).pipe(outgoing);
    });
    outgoing.on('close', () => inner.destroy());
    inner.on('error', () => {}).end();
  });
  await ana.call('settings.set', { publicUrl: `http://127.0.0.1:${await listenOnLoopback(tunnel)}` });
  const failures = async () => (await ana.call('doctor.run', {})).filter(({ ok }) => !ok);
  expect(await failures()).toEqual([]);
  isBuffering = true;
  expect(await failures()).toEqual([
    { name: 'Public address', ok: false, detail: expect.stringContaining('holds streams back') },
  ]);
});
