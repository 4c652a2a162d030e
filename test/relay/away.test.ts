import { expect, test } from 'vitest';
import { startRelayedService } from '../support/relay.ts';

test('a task sent while the laptop is away has its final id at once', async () => {
  const { ana, wake } = await startRelayedService();
  const bo = await ana.contact();
  await ana.stop();
  const held = await bo.send('held');
  expect(await bo.get(held.id)).toEqual(held);
  await wake();
  expect((await bo.get(held.id)).history).toEqual(held.history);
});
