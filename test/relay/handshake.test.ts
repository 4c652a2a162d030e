// Laptops that are broken or out of date, played by hand against a real relay.
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { rpcCall } from '../../src/tunnel/transport/rpc.ts';
import type { IncomingCall } from '../../src/tunnel/transport/calls.ts';
import { sealingKeyPair, signingKeyPair } from '../../src/tunnel/keys.ts';
import { type Hello, signHello, TUNNEL_VERSION } from '../../src/tunnel/protocol.ts';
import { multiplexerOver } from '../../src/tunnel/transport/websocket.ts';
import { startRelayedService, startTestRelay } from '../support/relay.ts';
import { anyBatch } from '../tunnel/arbitraries.ts';
import { rawTunnel, relayStatus, stateOf } from './scenes.ts';

type Relay = Parameters<typeof rawTunnel>[0];

async function playLaptop(relay: Relay, onCall = (_call: IncomingCall) => {}) {
  const socket = rawTunnel(relay);
  await once(socket, 'open');
  const multiplexer = multiplexerOver(socket, {
    dialled: true,
    mostCalls: 10,
    onCall: (_what, call) => onCall(call),
    onClose() {},
  });
  const challenge = await rpcCall(multiplexer, { op: 'challenge' }, z.string());
  const sign = (fields: Partial<Hello> = {}, over = challenge) =>
    signHello(signingKeyPair('eve'), over, {
      host: '127.0.0.1',
      handle: 'eve',
      epoch: 1,
      serial: 1,
      token: { id: 'one', position: 0, received: 0 },
      wrote: [{ id: 'one', position: 0 }],
      overrule: false,
      sealingKey: sealingKeyPair('eve').publicKey,
      ...fields,
    });
  return {
    socket,
    sign,
    say: (request: Parameters<typeof rpcCall>[1]) => rpcCall(multiplexer, request, z.unknown()),
  };
}

test.each([
  [TUNNEL_VERSION + 1, "Ask the relay's operator to update it."],
  [TUNNEL_VERSION - 1, 'Update Intray on this computer.'],
])('tunnel version %i is refused with the mend', async (version, mend) => {
  const [, response] = await once(rawTunnel(await startTestRelay(), version), 'unexpected-response');
  expect(response.statusCode).toBe(426);
  expect(await json(response)).toMatchObject({ error: { message: expect.stringContaining(mend) } });
});

test('a proof is good only for its own connection, relay and contents', async () => {
  const relay = await startTestRelay({ publicUrl: 'https://relay.example' });
  const invite = await relay.invite();
  const tries: [
    (sign: Awaited<ReturnType<typeof playLaptop>>['sign']) => Parameters<typeof rpcCall>[1],
    string,
  ][] = [
    [(sign) => sign({ invite }, 'an earlier challenge'), 'not valid'],
    [(sign) => ({ ...sign({ invite }), overrule: true }), 'not valid'],
    [(sign) => sign({ invite, host: 'another-relay.example' }), "This relay's address is"],
    [() => ({ op: 'ready', clockAheadMs: 0 }), 'Say hello first'],
  ];
  for (const [words, message] of tries) {
    const { sign, say } = await playLaptop(relay);
    await expect(say(words(sign))).rejects.toThrow(message);
  }
});

test('a socket that proves nothing is closed', async () => {
  const relay = await startTestRelay();
  const { socket } = await playLaptop(relay);
  relay.clock.advance(60_000);
  expect((await once(socket, 'close'))[0]).toBe(1006);
});

test("a laptop cannot put a page, a cookie or a redirect on the relay's origin", async () => {
  const relay = await startTestRelay();
  const headers = {
    'content-type': 'text/html',
    'set-cookie': 'a=b',
    location: '/elsewhere',
    etag: 'a\r\nb: c',
    vary: 'Accept',
  };
  const { sign, say } = await playLaptop(relay, (call) => call.send(200, headers, '<h1>Hello</h1>'));
  await say(sign({ invite: await relay.invite() }));
  await say({ op: 'ready', clockAheadMs: 0 });
  const got = Object.fromEntries((await fetch(`${relay.url}/a2a/eve/main/`)).headers);
  expect(got).toMatchObject({
    'content-type': 'application/json',
    'x-content-type-options': 'nosniff',
    vary: 'Accept',
  });
  expect([got['set-cookie'], got.location, got.etag]).toEqual([undefined, undefined, undefined]);
});

test('whatever a laptop sends ends its own connection at most, and its callers are answered', async () => {
  const { ana, relay } = await startRelayedService();
  const bo = await ana.contact();
  const invite = await relay.invite();
  const misbehave = fc.asyncProperty(fc.array(anyBatch, { minLength: 1, maxLength: 3 }), async (batches) => {
    const asked = Promise.withResolvers<void>();
    const { socket, sign, say } = await playLaptop(relay, () => asked.resolve());
    await say(sign({ invite }));
    await say({ op: 'ready', clockAheadMs: 0 });
    const calling = fetch(`${relay.url}/a2a/eve/main/`).then((response) => response.arrayBuffer());
    await asked.promise;
    for (const batch of batches) socket.send(batch);
    socket.close();
    await calling.catch(() => 'dropped');
  });
  await fc.assert(misbehave, { seed: 5, numRuns: 40 });
  expect(stateOf(await bo.send('Unharmed'))).toBe('SUBMITTED');
  expect((await relayStatus(ana)).state).toBe('connected');
  expect(relay.lines.filter((line) => line.includes('"handle":"ana"') && line.includes('connected'))).toEqual(
    [],
  );
  expect(relay.lines.join()).toContain('broke the tunnel protocol');
});
