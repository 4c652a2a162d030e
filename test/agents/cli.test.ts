import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { CLI, cliJson, runCli } from '../support/cli.ts';
import { scratchFolder } from '../support/service.ts';
import { inboxWith } from './support.ts';

test('a responder that was set with relative paths drafts, and the draft is read and sent', async () => {
  const { inbox, post, draftOf, reaches } = await inboxWith(null);
  const { home } = inbox;
  const cwd = join(scratchFolder(), 'my bots');
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'answer.js'), `console.log('\\u001B[2J' + process.argv.slice(2))`);
  writeFileSync(join(cwd, 'brief.txt'), '\uFEFFBe\r\nbrief\r\n');
  const args = [
    'responder',
    'set',
    'Main',
    '--instructions-file',
    'brief.txt',
    '--',
    'node',
    'answer.js',
    '--send',
    '--json',
  ];
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args], {
    cwd,
    env: { ...process.env, INTRAY_HOME: home },
  });
  expect(stdout).toContain('It only drafts');
  expect(await cliJson(home, 'responder', 'list')).toMatchObject([
    { agent: 'main', instructions: 'Be\nbrief', send: false },
  ]);
  expect(await cliJson(home, 'responder', 'test', '@ana/main')).toMatchObject({ ok: true });

  const { id } = await post('Lunch?');
  const { version } = await draftOf(id);
  expect(await cliJson(home, 'drafts', 'list')).toMatchObject([{ id }]);
  const shown = (await runCli(home, ['drafts', 'show', id])).stdout;
  expect(shown).toContain('\\u001b[2J--send,--json');
  expect(shown).toContain(`intray drafts send ${id} ${version}`);
  await cliJson(home, 'drafts', 'send', id, String(version), '--text', 'Yes');
  expect((await reaches(id, 'COMPLETED')).artifacts[0].parts).toEqual([{ text: 'Yes' }]);
});

test('a set-up that cannot work is refused by its cause, and changes nothing', async () => {
  const { inbox, call } = await inboxWith(null);
  const refused = [
    [[], /Name one responder/],
    [['--chat', 'localhost:1'], /--chat and --model/],
    [['--', 'no-such-program'], /not found on the PATH/],
    [['--send-to', 'nobody', '--', 'node'], /no contact called "nobody"/],
  ] as const;
  for (const [args, cause] of refused)
    expect(await runCli(inbox.home, ['responder', 'set', 'main', ...args])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(cause),
    });
  expect(await call('responders.list', {})).toEqual([]);
});

test('the configs name this data folder, in JSON and in TOML', async () => {
  const { inbox } = await inboxWith(null);
  const configs = await cliJson(inbox.home, 'mcp', '--config');
  expect(configs.map(({ host }) => host)).toEqual([
    'Claude Code',
    'Claude Desktop',
    'Cursor',
    'Codex',
    'VS Code',
  ]);
  expect(JSON.parse(configs[4].config).servers.intray).toEqual({
    type: 'stdio',
    ...JSON.parse(configs[2].config).mcpServers.intray,
  });
  expect(JSON.parse(configs[2].config).mcpServers.intray).toEqual({
    command: process.execPath,
    args: [CLI, 'mcp'],
    env: { INTRAY_HOME: inbox.home },
  });
  expect(configs[3].config).toContain(`\nenv.INTRAY_HOME = ${JSON.stringify(inbox.home)}`);
});
