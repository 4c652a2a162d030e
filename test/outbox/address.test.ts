import { expect, test } from 'vitest';
import { keyBlockFor } from '../../src/shared/key-block.ts';
import { parseTarget } from '../../src/a2a/client/address.ts';
import { readCard } from '../../src/a2a/client/remote-card.ts';

const ADDRESS = 'https://relay.example.org/a2a/bo/main/';
const KEY = `intray_${'0f'.repeat(32)}`;
const INVITATION = keyBlockFor(ADDRESS, KEY);
const parse = (address: string, key?: string) =>
  parseTarget({ address, key }, 'https://relay.example.org/a2a/ana/main/');

test.each([
  ADDRESS,
  'https://relay.example.org/a2a/bo/main',
  ' HTTPS://Relay.Example.org:443/a2a/bo/main//\r\n',
  'relay.example.org/a2a/bo/main',
  `${ADDRESS}.well-known/agent-card.json`,
  `${ADDRESS}.well-known/.well-known/agent.json`,
  'https://relay.example.org/a2a/bo/.well-known/agent-card.json?id=main',
  `<${ADDRESS}>`,
  `\u200B${ADDRESS}#top`,
  `Write to me at ${ADDRESS}.`,
  `[${ADDRESS}](${ADDRESS})`,
  '@Bo/main',
])('%j is the address', (pasted) => {
  expect(parse(pasted)).toMatchObject({ address: ADDRESS, key: undefined });
});

test.each([
  ['as it is', INVITATION],
  ['with Windows line ends', INVITATION.replaceAll('\n', '\r\n')],
  ['quoted in a mail', `See https://example.org first.\n${INVITATION.replaceAll(/^/gm, '> ')}`],
  ['with its line ends dropped', INVITATION.replaceAll('\n', '')],
  ['cut to its first lines', INVITATION.split('\n').slice(0, 4).join(' ')],
  [
    'cut to its curl command',
    INVITATION.slice(INVITATION.indexOf('curl '), INVITATION.indexOf('# JavaScript')),
  ],
])('an invitation %s gives the address and the key', (_, pasted) => {
  expect(parse(pasted)).toMatchObject({ address: ADDRESS, key: KEY });
});

test('a key is taken as it is copied, and wins over the one in an invitation', () => {
  for (const key of ['abc', ' Bearer abc', 'Authorization: Bearer abc', 'Key: abc\n'])
    expect(parse(INVITATION, key).key).toBe('abc');
  expect(() => parse(ADDRESS, 'abc\r\nX-Other: 1')).toThrow('one line');
});

test.each([
  ['localhost:9999', 'http://localhost:9999/'],
  ['192.168.1.5:8000/a2a', 'http://192.168.1.5:8000/a2a/'],
  ['[::1]:8000', 'http://[::1]:8000/'],
  ['http://[::1]', 'http://[::1]/'],
  ['nas:8000', 'http://nas:8000/'],
  ['agent.example.org', 'https://agent.example.org/'],
])('%s is %s', (pasted, address) => {
  expect(parse(pasted).address).toBe(address);
});

test.each([
  ['bo', 'not an A2A address'],
  ['bo@example.org', 'not an A2A address'],
  ['file:///etc/passwd', 'not an A2A address'],
  ['https://bo:secret@example.org/', 'user name or password'],
  ['https://a.example.org or https://b.example.org', 'several addresses'],
])('%s is refused', (pasted, cause) => {
  expect(() => parse(pasted)).toThrow(cause);
});

test('a short address needs a relay', () => {
  expect(() => parseTarget({ address: '@bo' }, null)).toThrow('you have none');
});

test.each([
  ['http://0.0.0.0:9999/rpc', 'https://agent.example.org/rpc'],
  ['http://10.0.0.7/rpc', 'https://agent.example.org/rpc'],
  ['http://agent.example.org/rpc', 'https://agent.example.org/rpc'],
  ['/rpc', 'https://agent.example.org/rpc'],
  ['https://api.example.org/rpc', 'https://api.example.org/rpc'],
])('a card that names %s is called at %s', (url, called) => {
  expect(readCard({ name: 'A', url }, 'https://agent.example.org/').endpoint.url).toBe(called);
});

test('a card that offers only gRPC is refused by name', () => {
  const card = {
    supportedInterfaces: [
      { url: 'https://agent.example.org', protocolBinding: 'GRPC', protocolVersion: '1.0' },
    ],
  };
  expect(() => readCard(card, 'https://agent.example.org/')).toThrow('neither JSON-RPC nor HTTP+JSON');
});

test.each([
  [{ apiKeySecurityScheme: { location: 'header', name: 'X-Key' } }, { in: 'header', name: 'X-Key' }],
  [
    { type: 'apiKey', in: 'query', name: 'code' },
    { in: 'query', name: 'code' },
  ],
  [{ type: 'apiKey', in: 'header', name: 'Host' }, { in: 'bearer' }],
  [{ type: 'http', scheme: 'Basic' }, { in: 'basic' }],
  [{ oauth2SecurityScheme: { flows: {} } }, { in: 'bearer' }],
])('the scheme %j puts the key at %j', (only, place) => {
  expect(readCard({ url: '/', securitySchemes: { only } }, 'https://agent.example.org/').keyPlace).toEqual(
    place,
  );
});
