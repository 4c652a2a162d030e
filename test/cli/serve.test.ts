import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliJson, runCli, startCli } from '../support/cli.ts';
import { callerAt, scratchFolder } from '../support/service.ts';

test('serve gives a working address, refuses a second start, and keeps handle, port and mail', async () => {
  const home = scratchFolder();
  const first = await startCli(home, ['serve'], { INTRAY_HANDLE: ' @Ana ' });
  const { address } = first.ready;
  expect(address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/a2a\/ana\/main\/$/);
  const { key } = await cliJson(home, 'keys', 'create', 'bo');
  const { id } = await callerAt(address, key).send('Hello');

  expect(await runCli(home, ['serve'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/already running/),
  });
  const { port } = new URL(address);
  expect(await runCli(scratchFolder(), ['serve', '--port', port])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(`Port ${port} is in use.*--port`),
  });

  await first.kill('SIGKILL');
  expect((await runCli(home, ['status'])).stderr).toMatch(/not running.*intray serve/);
  await startCli(home, ['serve']);
  expect(await cliJson(home, 'status')).toMatchObject({
    address,
    publicAddress: null,
    relay: { state: 'none' },
  });
  expect(await cliJson(home, 'list')).toMatchObject([{ id }]);
});

// Windows ends a process at once, whatever the signal.
test.skipIf(process.platform === 'win32')('a signal stops serve in good order', async () => {
  const home = scratchFolder();
  const { kill } = await startCli(home, ['serve']);
  expect(await kill('SIGTERM')).toBe(0);
  expect(['service.json', 'inbox.db-wal'].filter((name) => existsSync(join(home, name)))).toEqual([]);
});

test.each([
  [['serve', '--port', 'http'], {}, /--port: give a whole number/],
  [['serve'], { INTRAY_HANDLE: 'no spaces' }, /INTRAY_HANDLE: use 1 to 32 letters/],
  [['status'], {}, /not running/],
  [['lsit'], {}, /Did you mean list/],
  [['reply'], {}, /missing required argument 'id'/],
  [['list', '--folder', 'trash'], {}, /--folder takes one of inbox/],
  [['list', '--limit', '1,000'], {}, /--limit takes a whole number/],
  [['keys', 'create', 'bo', '--expires', '90'], {}, /--expires takes a time with its unit/],
  [['reply', 'x', '--file', 'no such file'], {}, /no such file does not exist/],
  [['reply', 'x', '--data', '{a:1}'], {}, /--data is not JSON/],
])('%j fails with its cause, as text and as JSON', async (words, env, cause) => {
  const { code, stdout, stderr } = await runCli(scratchFolder(), [...words, '--json'], { env });
  expect(code).toBe(1);
  expect(stderr).toMatch(cause);
  expect(JSON.parse(stdout).error.message).toMatch(cause);
});
