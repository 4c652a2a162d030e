import { expect, test } from 'vitest';
import { cliJson, runCli } from '../support/cli.ts';
import { setUp } from './setup.ts';

test('the owner reads the log and retries a delivery from a terminal', async () => {
  const { ana, receiver, replied, attempted } = await setUp(503);
  const task = await replied();
  const delivery = await attempted(task.id);
  expect(await cliJson(ana.home, 'webhooks', 'log', task.id)).toEqual([delivery]);
  expect(await runCli(ana.home, ['webhooks', 'retry', delivery.id])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/retrying at[^]*HTTP 503[^]*HTTP 503/),
  });
  receiver.answerWith(200);
  expect(await cliJson(ana.home, 'webhooks', 'retry', delivery.id)).toMatchObject({ state: 'delivered' });
  expect(await cliJson(ana.home, 'webhooks', 'allow', 'http://NAS.lan:8080/hook')).toEqual([
    receiver.host,
    'nas.lan:8080',
  ]);
});
