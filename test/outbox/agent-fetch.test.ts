// A public host cannot be dialled from a test, so the guarded client is a stub here that records what it is given.
import { expect, test } from 'vitest';
import { fetchJson, type KeyPlace } from '../../src/a2a/client/agent-fetch.ts';
import { createTestClock } from '../support/clock.ts';

const KEY = 'name:secret';

async function requestsFor(url: string, keyPlace: KeyPlace, redirectTo?: string) {
  const requests: { text: string; allowedHosts: readonly string[] }[] = [];
  const client: any = {
    async request(requestUrl: URL, { headers: { 'user-agent': _, ...headers } }, allowedHosts: string[]) {
      requests.push({
        text: decodeURIComponent(`${requestUrl.href} ${JSON.stringify(Object.entries(headers))}`),
        allowedHosts,
      });
      const status = redirectTo && requests.length === 1 ? 302 : 200;
      return {
        status,
        header: (name) => (name === 'location' ? redirectTo : undefined),
        body: [Buffer.from('{}')],
      };
    },
  };
  const target = {
    client,
    clock: createTestClock(),
    address: 'https://agent.example.org/a2a/',
    isOwnerEntered: true,
    key: KEY,
    signal: new AbortController().signal,
  };
  await fetchJson(target, { url: new URL(url), method: 'GET', headers: {} }, { keyPlace, timeoutMs: 60_000 });
  return requests;
}

test.each<[KeyPlace, string]>([
  [{ in: 'bearer' }, `Bearer ${KEY}`],
  [{ in: 'basic' }, `Basic ${btoa(KEY)}`],
  [{ in: 'header', name: 'X-Key' }, `["X-Key","${KEY}"]`],
  [{ in: 'query', name: 'code' }, `?code=${KEY}`],
  [{ in: 'cookie', name: 'session' }, `session=${KEY}`],
])("a key placed as %j goes to the address's origin and to no other", async (place, written) => {
  const [home, redirected] = await requestsFor(
    'https://agent.example.org/card',
    place,
    'https://cdn.example.org/card',
  );
  expect(home).toEqual({ text: expect.stringContaining(written), allowedHosts: ['agent.example.org:443'] });
  expect(redirected?.text).toBe('https://cdn.example.org/card []');
  for (const other of [
    'https://api.example.org/',
    'https://agent.example.org:8443/',
    'http://agent.example.org/',
  ])
    expect(await requestsFor(other, place)).toMatchObject([{ text: `${other} []` }]);
});
