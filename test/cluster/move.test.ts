import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { MB } from '../../src/shared/limits.ts';
import { moveStore } from '../../src/relay/store/move.ts';
import { storeUnavailable } from '../../src/relay/store/store.ts';
import { arrivals } from '../relay/scenes.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { inStep, startRelayedService, startTestRelay } from '../support/relay.ts';
import { startTestService } from '../support/service.ts';
import { openTestCluster, startNats } from './nodes.ts';

test('a relay moves into NATS whole, even after a first try was cut short', async () => {
  const { relay, ana, wake } = await startRelayedService();
  const [bo, cy] = [await ana.contact('bo'), await ana.contact('cy')];
  const answered = await bo.send('answered');
  await ana.call('tasks.answer', { id: answered.id, kind: 'reply', text: 'Done' });
  await ana.call('keys.revoke', { id: cy.keyId });
  await inStep(ana);
  await ana.stop();
  const held = await bo.send('first');
  await bo.send('', { parts: [{ text: 'large' }, { raw: randomBytes(2 * MB).toString('base64') }] });
  await bo.send('last');
  const before = [await bo.get(answered.id), await bo.get(held.id)];
  const invite = await relay.invite();

  const { nats, monitors } = await startNats();
  const move = ['relay', 'move', '--data', relay.data, '--nats', nats.urls[0], '--nats-monitor', monitors[0]];
  expect((await runCli(relay.data, move)).stderr).toContain(`A relay is serving ${relay.data}`);
  await relay.stop();

  const { store } = await openTestCluster(nats);
  const failsAtLast = (from) => ({
    ...from,
    keys: (prefix) => (prefix === 'handle.' ? Promise.reject(storeUnavailable()) : from.keys(prefix)),
  });
  await expect(relay.withCluster((from) => moveStore(failsAtLast(from.store), store))).rejects.toThrow(
    'storage',
  );
  await expect(startTestRelay({ nats })).rejects.toThrow('A move into this NATS has not finished');

  expect(await cliJson(relay.data, ...move)).toMatchObject({ handles: 1, invitations: 1, heldMessages: 3 });
  expect((await runCli(relay.data, move)).stderr).toContain('two relays cannot be merged');

  await startTestRelay({ nats, port: Number(new URL(relay.url).port) });
  expect([await bo.get(answered.id), await bo.get(held.id)]).toEqual(before);
  await expect(cy.send('revoked')).rejects.toMatchObject({ status: 401 });
  await wake();
  expect(arrivals(ana)).toEqual(['answered', 'first', 'large', 'last']);
  const dee = await startTestService({ handle: 'dee' });
  await dee.call('relay.connect', { url: relay.url, invite });
  await inStep(dee);
});
