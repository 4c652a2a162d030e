import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { batchScript, desktopEntry, shellScript } from '../../src/main/launchers.ts';

test.runIf(process.platform !== 'win32')('a shell script passes every path and argument as it is', () => {
  const odd = `/Ana's "apps"/$HOME \`id\` 報告`;
  const script = shellScript({
    command: process.execPath,
    args: ['-p', 'JSON.stringify([process.env.PLACE, ...process.argv.slice(1)])', odd],
    env: { PLACE: odd },
  });
  const output = execFileSync('sh', ['-c', script, 'intray', 'two words'], { encoding: 'utf8' });
  expect(JSON.parse(output)).toEqual([odd, odd, 'two words']);
});

test("a batch script keeps the user's name out of its text", () => {
  const local = String.raw`C:\Users\Zoë\AppData\Local`;
  const script = batchScript(
    { command: `${local}\\100%\\Intray.exe`, args: ['a b'], env: { A: '1' } },
    local,
  );
  expect(script).toContain('set A=1\r\n"%LOCALAPPDATA%\\100%%\\Intray.exe" "a b" %*\r\n');
});

test('a desktop entry quotes as its specification says', () => {
  expect(desktopEntry(['/my apps/$5 100%\\x', '--at-login'])).toContain(
    String.raw`Exec="/my apps/\\$5 100%%\\\\x" "--at-login"`,
  );
});
