// How an operator names NATS, signs in to it, and hears what is wrong.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nkeys } from '@nats-io/transport-node';
import { expect, onTestFinished, test } from 'vitest';
import { readNatsOptions } from '../../src/cli/nats-options.ts';
import { relayLog } from '../../src/relay/log.ts';
import { MOVING_KEY } from '../../src/relay/store/store-keys.ts';
import { openCluster } from '../../src/relay/store/open.ts';
import { closeCluster } from '../../src/relay/store/router.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { scratchFolder } from '../support/service.ts';
import { sparePort } from './nats-servers.ts';
import { connectDirectly, openTestCluster, startNats } from './nodes.ts';

const read = (nats: string[], others = {}) => readNatsOptions({ nats, natsMonitor: [], ...others } as any);
const open = (url: string, others = {}) => openTestCluster({ urls: [url], shards: 1, ...others });

test('addresses are read as people type them', () => {
  expect(read([' NATS://a:4222/, b ', 'tls://ana:p%2Fw@[::1]:4443,']).urls).toEqual([
    'nats://a:4222/',
    'nats://b',
    'tls://ana:p%2Fw@[::1]:4443',
  ]);
  expect(read([])).toBeUndefined();
  expect(read(['a'], { natsMonitor: ['a:8222, HTTP://b:8222/', 'https://c/nats/jsz?x=1'] }).monitors).toEqual(
    ['http://a:8222', 'http://b:8222', 'https://c/nats'],
  );
});

test.each([
  [['http://a'], {}, 'Address 1 of --nats'],
  [['a', 'nats://ana:sec/ret@b'], {}, 'Address 2 of --nats'],
  [['nats://ana:secret%@b'], {}, 'percent-encoding'],
  [[''], {}, 'Name the NATS servers'],
  [[], { natsCa: 'ca.pem' }, 'Name the NATS servers'],
  [['a'], { natsCert: 'cert.pem' }, 'go together'],
  [['a'], { natsMonitor: ['nats://ana:secret@a'] }, 'Address 1 of --nats-monitor'],
  [['a'], { natsMonitor: ['a:8222'], natsAllowUnflushed: true }, 'Give one of them'],
  [[], { natsAllowUnflushed: true }, 'Name the NATS servers'],
  [['a'], { natsReplicas: '6' }, 'from 1 to 5'],
  [['a'], { natsShards: '0' }, 'from 1 to 256'],
])('--nats %j with %j is refused, and no password is quoted', (urls, others, cause) => {
  expect(() => read(urls, others)).toThrow(cause);
  expect(() => read(urls, others)).not.toThrow('secret');
});

test("the operator's commands take NATS from the environment, and do not make a relay by mistake", async () => {
  const { servers } = await startNats(1, 'authorization { user: intray, password: "p/w:ö" }');
  const home = scratchFolder();
  const at = (password: string) => `nats://intray:${password}@127.0.0.1:${servers[0].port}`;
  const env = { INTRAY_RELAY_NATS: at(encodeURIComponent('p/w:ö')) };
  expect((await runCli(home, ['relay', 'list'], { env })).stderr).toContain('That NATS holds no relay');
  expect(await cliJson(home, 'relay', 'invite', '--nats', env.INTRAY_RELAY_NATS)).toHaveProperty('code');
  expect((await runCli(home, ['relay', 'list'], { env })).stdout).toContain('No handle has been claimed');
  const { code, stderr } = await runCli(home, ['relay', 'list', '--nats', at('mistyped')]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('refused the credentials')]);
  expect(stderr).not.toContain('mistyped');
});

test('a token signs in', async () => {
  const { urls } = await startNats(1, 'authorization { token: sesame }');
  await expect(open(urls[0])).rejects.toThrow('refused the credentials');
  await (await open(urls[0].replace('//', '//sesame@'))).store.check();
});

test('a .creds file signs in', async () => {
  const [operator, system, account, user] = [
    nkeys.createOperator(),
    nkeys.createAccount(),
    nkeys.createAccount(),
    nkeys.createUser(),
  ];
  const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  function jwt(issuer: typeof user, subject: typeof user, claims: object) {
    const body = {
      iss: issuer.getPublicKey(),
      sub: subject.getPublicKey(),
      iat: 1,
      nats: { version: 2, ...claims },
    };
    const signed = `${encode({ typ: 'JWT', alg: 'ed25519-nkey' })}.${encode(body)}`;
    return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString('base64url')}`;
  }
  const unlimited = { subs: -1, data: -1, payload: -1 };
  const limits = { ...unlimited, conn: -1, imports: -1, exports: -1, wildcards: true };
  const withDisk = { ...limits, disk_storage: -1, streams: -1 };
  const { urls, folder } = await startNats(
    1,
    `operator: "${jwt(operator, operator, { type: 'operator' })}"
     system_account: ${system.getPublicKey()}
     resolver: MEMORY
     resolver_preload: {
       ${system.getPublicKey()}: "${jwt(operator, system, { type: 'account', limits })}"
       ${account.getPublicKey()}: "${jwt(operator, account, { type: 'account', limits: withDisk })}"
     }`,
  );
  const creds = join(folder, 'relay.creds');
  const block = (name: string, text: string) =>
    `-----BEGIN ${name}-----\r\n${text}\r\n------END ${name}------\r\n`;
  await expect(open(urls[0], { creds })).rejects.toThrow('--nats-creds cannot be read');
  writeFileSync(creds, block('NATS USER JWT', jwt(account, user, { type: 'user', ...unlimited })));
  await expect(open(urls[0], { creds })).rejects.toThrow('is not a .creds file');
  writeFileSync(creds, block('USER NKEY SEED', Buffer.from(user.getSeed()).toString()), { flag: 'a' });
  await (await open(urls[0], { creds })).store.check();
});

/** It is its own authority, and serves the client too. */
async function startWithTls(names: string) {
  const folder = scratchFolder();
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test -addext';
  execFileSync('openssl', [...request.split(' '), `subjectAltName=${names}`, '-out', cert, '-keyout', key], {
    stdio: 'pipe',
  });
  const { urls } = await startNats(
    1,
    `tls ${JSON.stringify({ cert_file: cert, key_file: key, ca_file: cert, verify: true })}`,
  );
  return { url: urls[0].replace('nats:', 'tls:'), files: { ca: cert, cert, key } };
}

test('TLS checks the authority and the address, and presents a client certificate', async () => {
  const { url, files } = await startWithTls('IP:127.0.0.1');
  await expect(open(url, { ...files, ca: undefined })).rejects.toThrow('--nats-ca');
  await expect(open(url, { ca: files.ca })).rejects.toThrow('--nats-cert');
  await (await open(url, files)).store.check();
  const other = await startWithTls('DNS:localhost');
  await expect(open(other.url, other.files)).rejects.toThrow('127.0.0.1 is not in the cert');
});

test('tls:// does not fall back to plain text', async () => {
  const { urls } = await startNats();
  await expect(open(urls[0].replace('nats:', 'tls:'))).rejects.toThrow(/tls/i);
});

test('a NATS that will not do is refused, with the cause', async () => {
  await expect(open(`nats://127.0.0.1:${await sparePort()}`)).rejects.toThrow('connection refused');
  await expect(open((await startNats(1, 'max_payload: 64KB')).urls[0])).rejects.toThrow('needs 512 KB');
  await expect(open((await startNats(1, 'jetstream: disabled')).urls[0])).rejects.toThrow('JetStream on');
  await expect(open((await startNats()).urls[0], { replicas: 3 })).rejects.toThrow(
    'a server for each replica (3)',
  );
});

test('streams keep the shape that they were made with', async () => {
  const { urls } = await startNats();
  const first = await open(urls[0], { shards: 3 });
  const handles = ['ana', 'bo', 'cy', 'dee', 'eli'].map((name) => `handle.${name}`);
  for (const key of handles) await first.store.compareAndSet(key, null, Buffer.from(key));
  await expect(open(urls[0], { shards: 2 })).rejects.toThrow('made with --nats-shards 3');
  const { store } = await openTestCluster({ urls });
  for (const key of handles) expect(String((await store.get(key)).value)).toBe(key);

  const { manager } = await connectDirectly(urls);
  await manager.streams.update('INTRAY_RECORDS_0', { description: 'Intray relay, layout 3, shards 3' });
  await expect(openTestCluster({ urls })).rejects.toThrow('newer Intray');
});

test('nodes that start together on a new cluster all come up', async () => {
  const { urls } = await startNats(3);
  const nodes = await Promise.all(urls.map(() => openCluster({ nats: { urls } }, relayLog({ write() {} }))));
  onTestFinished(async () => void (await Promise.all(nodes.map(closeCluster))));
  await nodes[0].store.compareAndSet(MOVING_KEY, null, Buffer.from('here'));
  expect(String((await nodes[2].store.get(MOVING_KEY)).value)).toBe('here');
});
