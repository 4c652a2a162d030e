// The guard is tested on strings, a stub resolver and this test's own loopback receivers. Nothing else is dialled.
import { expect, test } from 'vitest';
import { MINUTE } from '../../src/shared/clock.ts';
import { explainFailure } from '../../src/shared/http/network-errors.ts';
import { publicOnly } from '../../src/shared/http/lookup.ts';
import { hostEntry } from '../../src/inbox/webhooks/hosts.ts';
import { startReceiver } from '../support/receiver.ts';
import { setUp } from './setup.ts';

const resolvingTo =
  (...addresses: string[]) =>
  async () =>
    addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));

test.each([
  ['127.0.0.1'],
  ['10.1.2.3'],
  ['169.254.1.1'],
  ['100.64.0.1'],
  ['0.0.0.0'],
  ['::1'],
  ['::ffff:192.168.0.1'],
  ['::7f00:1'],
  ['fd00::1'],
  ['93.184.216.34', '192.168.0.1'],
])('the resolver refuses a name that gives %s', async (...addresses) => {
  await expect(publicOnly(resolvingTo(...addresses))('hooks.example.org')).rejects.toThrow('is not public');
});

test('the resolver passes public addresses on as they are', async () => {
  const lookup = resolvingTo('93.184.216.34', '2606:2800:220:1::1');
  expect(await publicOnly(lookup)('hooks.example.org')).toEqual(await lookup());
});

test('a name that resolves to a private address gets no connection, and the log does not give the address away', async () => {
  const { receiver, replied, attempted } = await setUp(200, { lookup: resolvingTo('127.0.0.1') });
  const { attempts } = await attempted(
    (await replied({ url: `https://hooks.example.org:${receiver.port}/` })).id,
  );
  expect(attempts[0]?.error).toContain('hooks.example.org resolves to an address that is not public');
  expect(attempts[0]?.error).not.toContain('127.0.0.1');
  expect(receiver.connections()).toBe(0);
});

test('a redirect is not followed, even to a host that is allowed', async () => {
  const target = await startReceiver();
  const { ana, replied, attempted } = await setUp((response) =>
    response.writeHead(307, { location: target.url }).end(),
  );
  await ana.call('webhooks.allow', { host: target.host });
  expect(await attempted((await replied()).id)).toMatchObject({
    state: 'pending',
    attempts: [{ status: 307, error: expect.stringContaining('never followed') }],
  });
  expect(target.connections()).toBe(0);
});

test('allowing one port admits no other, and taking it back stops what is already registered', async () => {
  const { ana, receiver, hooked, replied, attempted } = await setUp(500);
  await expect(hooked({ url: (await startReceiver()).url })).rejects.toThrow(
    'intray webhooks allow 127.0.0.1:',
  );
  const { id } = await replied();
  await attempted(id);
  expect(await ana.call('webhooks.disallow', { host: receiver.url })).toEqual([]);
  ana.clock.advance(2 * MINUTE);
  expect((await attempted(id, 2)).attempts[1]?.error).toContain('is not a public address');
  expect(receiver.requests).toHaveLength(1);
});

test('an allowed host that is given as HTTPS is never spoken to in the clear', async () => {
  const { receiver, replied, attempted } = await setUp();
  const { attempts } = await attempted((await replied({ url: `https://${receiver.host}/` })).id);
  expect(attempts[0]?.error).toContain('did not speak TLS');
  expect(receiver.requests).toEqual([]);
});

test('hosts allowed at the same moment are all kept', async () => {
  const { ana, receiver } = await setUp();
  await Promise.all(['a.test', 'b.test', 'A.test'].map((host) => ana.call('webhooks.allow', { host })));
  expect(await ana.call('webhooks.allowed', {})).toEqual([receiver.host, 'a.test', 'b.test']);
});

test.each([
  ['LocalHost', 'localhost'],
  ['localhost:8080/', 'localhost:8080'],
  ['nas.lan:80', 'nas.lan:80'],
  ['http://nas.lan/hook?x=1', 'nas.lan:80'],
  ['HTTPS://nas.lan', 'nas.lan:443'],
  ['::1', '[::1]'],
  ['[::1]:3000', '[::1]:3000'],
  ['bücher.lan', 'xn--bcher-kva.lan'],
])('%s is allowed as %s', (typed, entry) => {
  expect(hostEntry(typed)).toBe(entry);
});

test.each(['*', '*.example.org', 'a b', 'localhost:99999', 'ftp://nas.lan', '10.0.0.0/8'])(
  '%s is not a host',
  (typed) => {
    expect(() => hostEntry(typed)).toThrow('is not a host');
  },
);

test("fetch's fragments become a sentence, and a sentence is left alone", () => {
  expect(explainFailure(new TypeError('fetch failed', { cause: new Error('bad port') }))).toBe(
    'The request failed: bad port.',
  );
  expect(explainFailure(new Error('There is no card.'))).toBe('There is no card.');
});
