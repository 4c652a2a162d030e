import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { mcpConfigs } from '../../src/inbox/local-agents/mcp-configs.ts';
import { desktopEntry, inApplications, shellScript } from '../../src/main/launchers.ts';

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

test("a Mac's configs name the Applications folder, never a temporary path", () => {
  const contents = '/private/var/folders/x/AppTranslocation/1/d/Intray.app/Contents';
  const cli = inApplications({
    command: `${contents}/MacOS/Intray`,
    args: [`${contents}/Resources/app.asar/cli.js`],
  });
  const [{ where, config }] = mcpConfigs({ ...cli, caveat: 'Move it first.' }, '/inbox');
  expect(where).toContain('Move it first.');
  expect(JSON.parse(config).mcpServers.intray).toMatchObject({
    command: '/Applications/Intray.app/Contents/MacOS/Intray',
    args: ['/Applications/Intray.app/Contents/Resources/app.asar/cli.js', 'mcp'],
  });
});

test('a desktop entry quotes as its specification says', () => {
  expect(desktopEntry(['/my apps/$5 100%\\x', '--at-login'])).toContain(
    String.raw`Exec="/my apps/\\$5 100%%\\\\x" "--at-login"`,
  );
});
