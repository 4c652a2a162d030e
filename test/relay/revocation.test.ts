import { cpSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { MINUTE } from '../../src/shared/clock.ts';
import { sealingKeyPair } from '../../src/tunnel/keys.ts';
import { gist, subscribe, textOf } from '../a2a/conformance/http.ts';
import { inStep, startRelayedService } from '../support/relay.ts';
import { callerAt, eventually, startTestService } from '../support/service.ts';
import { arrivals, copyOf, relayStatus, startCabled, stateOf, taskRecords } from './scenes.ts';

function startRestored(backup: string) {
  new Database(join(backup, 'inbox.db')).exec('UPDATE identity SET epoch = epoch + 1').close();
  return startTestService({ home: backup, port: 0 });
}

test("a revoked key can open no task replica, and its contact's next key opens them all", async () => {
  const { ana, relay, publicAddress, wake } = await startRelayedService();
  const bo = await ana.contact();
  const { id } = await bo.send('Keep this');
  await inStep(ana);
  const slot = Buffer.from(sealingKeyPair(bo.key).publicKey, 'base64url');
  expect(taskRecords(relay).filter((record) => record.includes(slot))).toHaveLength(1);
  await ana.call('keys.revoke', { id: bo.keyId });
  await ana.stop();
  expect(taskRecords(relay)).toEqual([]);
  await expect(bo.get(id)).rejects.toMatchObject({ status: 401 });

  await wake();
  const { key } = await ana.call('keys.create', { name: 'bo', addKey: true });
  await ana.stop();
  expect(await callerAt(publicAddress, key).get(id)).toMatchObject({ id });
});

test('a revocation made offline goes first: held mail is rejected with the reason, and open streams end', async () => {
  const { ana, cable, reconnect } = await startCabled();
  const bo = await ana.contact();
  await inStep(ana);
  cable.cut();
  await ana.call('keys.revoke', { id: bo.keyId });
  expect((await relayStatus(ana)).unpublished).toBe(1);
  const { id } = await bo.send('Still here');
  const stream = await subscribe(bo, id);
  await reconnect();
  expect((await stream.rest()).map(gist)).toEqual(['task SUBMITTED', 'error -32000']);
  const task = await ana.call('tasks.callerView', { id });
  expect([stateOf(task), textOf(task.status.message)]).toEqual([
    'REJECTED',
    expect.stringContaining('revoked'),
  ]);
});

test('expiry is judged at receipt', async () => {
  const { ana, relay, wake } = await startRelayedService();
  const bo = await ana.contact('bo', { expiresAt: Date.now() + 10 * MINUTE });
  await ana.stop();
  const { id } = await bo.send('In time');
  for (const { clock } of [ana, relay]) clock.advance(20 * MINUTE);
  await expect(bo.send('Too late')).rejects.toThrow('expired');
  await wake();
  expect((await ana.call('tasks.list', {})).items).toMatchObject([{ id, state: 'submitted' }]);
});

test('a restore takes over for good, learns of later revocations, and keeps mail from keys that it lacks', async () => {
  const { ana, wake } = await startRelayedService();
  const [bo, cy] = [await ana.contact(), await ana.contact('cy')];
  const early = await cy.send('In the backup');
  await ana.stop();
  const backup = copyOf(ana.home);
  await wake();
  await ana.call('keys.revoke', { id: bo.keyId });
  const dee = await ana.contact('dee');
  const lost = await cy.send('Not in the backup');
  await ana.stop();
  await dee.send('From a newer key');

  const restored = await startRestored(backup);
  await restored.call('relay.resume', {});
  await inStep(restored);
  await expect(bo.send('Let me in')).rejects.toThrow('revoked');
  expect((await restored.call('tasks.list', { folder: 'requests' })).items).toMatchObject([
    { subject: 'From a newer key' },
  ]);
  await restored.stop();
  expect(await cy.get(early.id)).toMatchObject({ id: early.id });
  expect(await cy.get(lost.id)).toMatchObject({ id: lost.id });

  await cy.send('For the new laptop');
  await ana.restart();
  await eventually(async () =>
    expect(await relayStatus(ana)).toMatchObject({
      stopped: true,
      problem: expect.stringContaining('took its address'),
    }),
  );
  await expect(ana.call('relay.leave', {})).rejects.toThrow('--force');
  expect(await ana.call('relay.leave', { force: true })).toMatchObject({ state: 'none' });
  await restored.restart();
  await inStep(restored);
  expect(arrivals(restored).at(-1)).toBe('For the new laptop');
});

test('a new connection replaces the old one, which stops dialling until its owner says so', async () => {
  const { ana, wake } = await startRelayedService();
  const bo = await ana.contact();
  await ana.stop();
  const home = copyOf(ana.home);
  await wake();
  const twin = await startTestService({ home, port: 0 });
  await twin.call('relay.resume', {});
  await eventually(async () =>
    expect(await relayStatus(ana)).toMatchObject({ state: 'connecting', stopped: true }),
  );
  ana.service.wake();
  await inStep(twin);
  await bo.send('Which of you?');
  expect([arrivals(ana), arrivals(twin)]).toEqual([[], ['Which of you?']]);

  await ana.call('relay.resume', {});
  await inStep(ana);
  await eventually(async () => expect((await relayStatus(twin)).stopped).toBe(true));
});

test('a relay that was put back from its own backup gets the latest replies again', async () => {
  const { ana, relay } = await startRelayedService();
  const bo = await ana.contact();
  const { id } = await bo.send('Question');
  await inStep(ana);
  await relay.stop();
  const older = copyOf(relay.data);
  await relay.restart();
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Answer' });
  await inStep(ana);
  await ana.stop();
  await relay.stop();
  cpSync(older, relay.data, { recursive: true });
  await relay.restart();
  await ana.restart();
  await inStep(ana);
  await ana.stop();
  expect(stateOf(await bo.get(id))).toBe('COMPLETED');
});
