// Pins docs/tunnel.md. Intray 0.1.0 wrote the fixture's bytes, so a failure here is a change of protocol.
import { sign } from 'node:crypto';
import { expect, test } from 'vitest';
import { heldRequestUnsealer } from '../../src/tunnel/held-request.ts';
import { sealingKeyPair, signingKeyPair } from '../../src/tunnel/keys.ts';
import { signHello } from '../../src/tunnel/protocol.ts';
import { packReplicas, taskTag, unpackReplicas, unsealReplica } from '../../src/tunnel/task-replica.ts';
import { decodeFrames, encodeFrame, type Frame } from '../../src/tunnel/transport/frames.ts';
import pinned from './fixtures/version-1.json' with { type: 'json' };

test.each([
  ['call', '00 01020304 0024 0002', '{"more":false,"what":{"op":"ready"}}', 'hi'],
  ['want', '01 01020304 000b 0000', '{"limit":9}', ''],
  ['unreadable', '02 01020304 0022 0000', '{"code":"too_large","message":"m"}', ''],
  ['answer', '03 01020304 0028 0002', '{"more":false,"status":200,"headers":{}}', 'hi'],
  ['data', '04 01020304 0000 0002', '', 'hi'],
  ['end', '05 01020304 0000 0000', '', ''],
  ['credit', '06 01020304 000b 0000', '{"bytes":2}', ''],
  ['abort', '07 01020304 0000 0000', '', ''],
  ['ping', '08 01020304 0000 0000', '', ''],
  ['pong', '09 01020304 0000 0000', '', ''],
  ['received', '0a 01020304 000b 0000', '{"bytes":2}', ''],
])('a %s frame begins %s', (type, prefix, head, body) => {
  const bytes = Buffer.concat([Buffer.from(prefix.replaceAll(' ', ''), 'hex'), Buffer.from(head + body)]);
  const frame = {
    type,
    id: 0x01_02_03_04,
    head: head ? JSON.parse(head) : undefined,
    body: Buffer.from(body),
  };
  expect(encodeFrame(frame as Frame)).toEqual(bytes);
  expect(decodeFrames(bytes)).toEqual([frame]);
});

test('a secret gives the same keys, and a hello the same signature', () => {
  const sealingKey = sealingKeyPair('laptop').publicKey;
  const fields = {
    host: 'relay.example',
    handle: 'ana',
    epoch: 1,
    serial: 1,
    token: { id: 'two', position: 5, received: 0 },
    wrote: [{ id: 'one', position: 4 }],
    overrule: false,
    sealingKey,
  };
  const signing = signingKeyPair('laptop');
  const hello = signHello(signing, 'challenge', fields);
  expect(hello).toMatchObject({ identityKey: pinned.hello.identityKey, sealingKey: pinned.hello.sealingKey });
  const signed = `["intray tunnel",2,"challenge","relay.example","ana",[["two",5],["one",4]],false,1,1,"${sealingKey}"]`;
  expect(hello.signature).toBe(sign(null, Buffer.from(signed), signing.privateKey).toString('base64url'));
});

test('a request that 0.1.0 held opens', () => {
  expect(heldRequestUnsealer(sealingKeyPair('laptop'))(Buffer.from(pinned.heldRequest, 'base64'))).toEqual({
    format: 1,
    id: 'h',
    agentId: 'a',
    contactId: 'c',
    taskId: 't',
    request: {
      method: 'POST',
      url: '/a2a/ana/main/',
      headers: {},
      arrival: { at: 1, nonce: 'n', clientAddress: null },
    },
    body: Buffer.from('hi'),
  });
});

test('a batch of task replicas opens, and packs to the same bytes', () => {
  const bytes = Buffer.from(pinned.replicas, 'base64');
  const replicas = unpackReplicas(bytes);
  expect(replicas).toMatchObject([{ contactId: 'c', tag: taskTag('t'), letterIds: ['h'] }]);
  expect(unsealReplica(sealingKeyPair('contact'), 't', replicas[0].box)).toEqual({
    format: 1,
    operationIds: ['o'],
    task: { id: 't' },
  });
  expect(packReplicas(replicas)).toEqual(bytes);
});
