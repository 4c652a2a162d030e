import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { cliJson, runCli, startCli } from '../support/cli.ts';
import { callerAt, scratchFolder } from '../support/service.ts';

test('the built command backs up, exports, restores and resumes, with paths as people give them', async () => {
  const [old, home, user] = [scratchFolder(), join(scratchFolder(), 'new home'), scratchFolder()];
  const env = { HOME: user, USERPROFILE: user, INTRAY_PASSPHRASE: '' };
  const serving = await startCli(old, ['serve', '--handle', 'ana']);
  const { address, key } = await cliJson(old, 'keys', 'create', 'bo');
  const bo = callerAt(address, key);
  const { id } = await bo.send('Lunch on Friday?', {}, { returnImmediately: true });

  expect(await runCli(old, ['backup', '~'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('INTRAY_PASSPHRASE'),
  });
  expect(await runCli(old, ['backup', '~/'], { env, input: '\uFEFFsésame 芝麻\r\n' })).toMatchObject({
    code: 0,
  });
  const [name] = readdirSync(user);
  expect(name).toMatch(/^intray-\d{4}-\d\d-\d\d\.backup$/);
  expect((await runCli(old, ['backup', `~/${name}`], { env })).stderr).toContain('--overwrite');

  const lines = join(user, 'my tasks é.jsonl');
  expect(await cliJson(old, 'export', ` "${lines}"\r`)).toEqual({ path: lines, tasks: 1 });
  expect((await runCli(old, ['export', '--thread', id])).stdout).toMatch(/^# Lunch on Friday\?/);
  await cliJson(old, 'export', '--thread', id, join(user, 'lunch.md'));
  expect(readFileSync(join(user, 'lunch.md'), 'utf8')).toMatch(/^# Lunch on Friday\?/);
  await serving.kill('SIGTERM');

  const restored = await runCli(home, ['restore', pathToFileURL(join(user, name)).href], {
    env: { INTRAY_PASSPHRASE: 'sésame 芝麻'.normalize('NFD') },
  });
  expect(restored).toMatchObject({ code: 0, stdout: expect.stringContaining('intray resume') });
  expect((await startCli(home, ['serve'])).ready.pauses).toHaveLength(2);
  expect((await runCli(home, ['status'])).stdout).toMatch(
    /Paused +responders, until you run `intray resume`/,
  );
  expect((await bo.get(id)).history[0].parts).toEqual([{ text: 'Lunch on Friday?' }]);
  expect(await cliJson(home, 'resume')).toMatchObject({ restoredAt: null, webhooksPaused: false });
  await cliJson(home, 'webhooks', 'pause');
  expect((await cliJson(home, 'status')).pauses).toEqual([{ name: 'webhooksPaused', byRestore: false }]);
});
