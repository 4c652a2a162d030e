import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as fc from 'fast-check';
import * as hpke from 'hpke';
import { expect, test } from 'vitest';
import { unsealReplica } from '../../src/tunnel/task-replica.ts';
import { sealingKeyPair } from '../../src/tunnel/keys.ts';
import { sealHeldRequest } from '../../src/tunnel/held-request.ts';
import { isSigned } from '../../src/tunnel/protocol.ts';
import { boxSealer, seal, unseal, unsealBox, withoutRecipients } from '../../src/tunnel/sealing.ts';
import { electronPath } from '../support/electron.ts';
import { anyBytes } from './arbitraries.ts';

const [ana, bo, cy] = ['ana', 'bo', 'cy'].map(sealingKeyPair);
const plain = Buffer.from('Grüße, 世界');

test('an independent HPKE library opens what is sealed here, and the other way round', async () => {
  const suite = new hpke.CipherSuite(
    hpke.KEM_DHKEM_X25519_HKDF_SHA256,
    hpke.KDF_HKDF_SHA256,
    hpke.AEAD_AES_256_GCM,
  );
  const secret = Buffer.from(ana.privateKey.export({ format: 'jwk' }).d, 'base64url');
  const publicKey = await suite.DeserializePublicKey(Buffer.from(ana.publicKey, 'base64url'));
  const privateKey = await suite.DeserializePrivateKey(secret, true);
  const options = { aad: Buffer.from('label') };

  const ours = seal(ana.publicKey, plain, 'label');
  const opened = await suite.Open(
    { publicKey, privateKey },
    ours.subarray(0, 32),
    ours.subarray(32),
    options,
  );
  expect(Buffer.from(opened)).toEqual(plain);
  const { encapsulatedSecret, ciphertext } = await suite.Seal(publicKey, plain, options);
  expect(unseal(ana, Buffer.concat([encapsulatedSecret, ciphertext]), 'label')).toEqual(plain);
});

test('another key, another label or one changed bit opens nothing', async () => {
  const holds = fc.property(anyBytes, fc.nat(), fc.nat(7), (message, at, bit) => {
    const sealed = seal(ana.publicKey, message, 'label');
    expect(unseal(ana, sealed, 'label')).toEqual(message);
    expect(() => unseal(bo, sealed, 'label')).toThrow();
    expect(() => unseal(ana, sealed, 'other')).toThrow();
    sealed[at % sealed.length] ^= 1 << bit;
    expect(() => unseal(ana, sealed, 'label')).toThrow();
  });
  await fc.assert(holds, { seed: 5 });
});

test('a box opens for each recipient until it is dropped, and for nobody else', () => {
  const sealBox = boxSealer([ana.publicKey, bo.publicKey]);
  const box = sealBox(plain, 'label');
  const opens = (each: Buffer) => [ana, bo, cy].map((pair) => unsealBox(pair, each, 'label'));
  expect(opens(box)).toEqual([plain, plain, null]);
  expect(sealBox(plain, 'label').subarray(4, 30)).not.toEqual(box.subarray(4, 30));
  expect(opens(withoutRecipients(box, new Set([ana.publicKey])))).toEqual([null, plain, null]);
  expect(withoutRecipients(box, new Set([ana.publicKey, bo.publicKey]))).toHaveLength(0);
});

test("Electron's crypto opens Node's held requests, and Node opens its task replicas and takes its proof", async () => {
  const request = {
    method: 'POST',
    url: '/',
    headers: {},
    arrival: { at: 1, nonce: 'n', clientAddress: null },
  };
  const cover = { id: 'l', agentId: 'a', contactId: 'c', taskId: 't', request } as const;
  const heldRequest = sealHeldRequest(boxSealer([sealingKeyPair('laptop').publicKey]), {
    ...cover,
    body: Buffer.from('{"id":"世界"}'),
  });
  const { stdout } = await promisify(execFile)(
    electronPath(),
    [join(import.meta.dirname, 'fixtures/reseal.ts'), heldRequest.toString('hex')],
    { env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' } },
  );
  const { electron, replica, hello } = JSON.parse(stdout);
  expect(electron).toMatch(/^\d+\./);
  expect(unsealReplica(sealingKeyPair('contact'), 't', Buffer.from(replica, 'hex'))?.task).toEqual({
    id: '世界',
  });
  expect(isSigned(hello, 'challenge')).toBe(true);
});
