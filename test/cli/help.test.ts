import { accessSync, constants, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SECTIONS } from '../../src/cli/sections.ts';
import { CLI, runCli } from '../support/cli.ts';
import { scratchFolder } from '../support/service.ts';

const commands = Object.values(SECTIONS).flat();

test.each(commands)(
  '$name has an example that uses only its own options',
  ({ name, examples, options = {} }) => {
    const flags = Object.keys(options).map(
      (key) => `--${key.replaceAll(/[A-Z]/g, (one) => `-${one.toLowerCase()}`)}`,
    );
    const uses = examples.flatMap((example) => example.split(`intray ${name}`).slice(1));
    expect(uses).not.toEqual([]);
    for (const use of uses)
      expect(['--json', ...flags]).toEqual(
        expect.arrayContaining(use.split(' -- ')[0].match(/--[a-z-]+/g) ?? []),
      );
  },
);

test('the help and the manual name every command', async () => {
  const { code, stdout } = await runCli(scratchFolder(), ['--help']);
  const manual = readFileSync('docs/cli.md', 'utf8');
  expect(code).toBe(0);
  for (const [first] of commands.map(({ name }) => name.split(' '))) {
    expect(stdout).toMatch(new RegExp(`^  ${first} `, 'm'));
    expect(manual).toMatch(new RegExp(`\`${first}[ \`]`));
  }
  expect((await runCli(scratchFolder(), ['keys', 'create', '--help'])).stdout).toContain(
    'intray keys create bo',
  );
});

test('help is a command too, and a misused command shows its example', async () => {
  const home = scratchFolder();
  expect(await runCli(home, ['help', 'reply'])).toEqual(await runCli(home, ['reply', '--help']));
  expect(await runCli(home, ['help'])).toMatchObject({ code: 0 });
  expect(await runCli(home, ['reply', 'ID', 'Yes'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Example: intray reply TASK_ID --text'),
  });
});

test('a build leaves the command executable, so that `npm link` outlasts it', () => {
  expect(() => accessSync(CLI, constants.X_OK)).not.toThrow();
});
