import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../support/service.ts';
import { HOSTILE, inboxWith } from './support.ts';

/** Puts a stand-in first on the PATH, as npm would install it. Returns the function that tells how it was started. */
function install(name: string, body: string) {
  const folder = scratchFolder();
  const [path, record] = [join(folder, name), join(folder, 'record.json')];
  const source = `const fs = require('node:fs'), prompt = fs.readFileSync(0, 'utf8');
    fs.writeFileSync(${JSON.stringify(record)}, JSON.stringify({ prompt, args: process.argv.slice(2), env: process.env }));
    ${body}`;
  writeFileSync(path, `#!${process.execPath}\n${source}`, { mode: 0o755 });
  writeFileSync(`${path}.cmd`, `@"${process.execPath}" "${path}" %*`);
  vi.stubEnv('PATH', folder + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  return () => JSON.parse(readFileSync(record, 'utf8'));
}

async function draftForHostileText(kind: string) {
  const { call, post, draftOf } = await inboxWith({ kind }, { instructions: 'Be brief' });
  const { id } = await post(HOSTILE);
  await call('requests.approve', { ids: [id] });
  return draftOf(id);
}

function expectOnlyAsData(prompt: string) {
  expect(prompt).toMatch(/^You answer messages[\s\S]*Be brief/);
  expect(prompt).not.toMatch(/[@\u001B\u009B]|^\//m);
  expect(JSON.parse(prompt.trimEnd().split('\n').at(-1))).toEqual([{ from: 'sender', text: HOSTILE }]);
}

test("Claude Code runs with no tools, and gets the sender's text only as JSON", async () => {
  const started = install(
    'claude',
    `console.log(JSON.stringify({ type: 'result', is_error: false, result: 'ASK: When?' }))`,
  );
  vi.stubEnv('CLAUDE_CONFIG_DIR', 'account');
  vi.stubEnv('CODEX_HOME', 'another account');
  expect(await draftForHostileText('claude-code')).toMatchObject({
    kind: 'ask',
    text: 'When?',
    author: 'Claude Code',
  });
  const { prompt, args, env } = started();
  expectOnlyAsData(prompt);
  expect(args.slice(0, 3)).toEqual(['-p', '--tools', '']);
  expect(env).toMatchObject({ CLAUDE_CODE_DISABLE_ATTACHMENTS: '1', CLAUDE_CONFIG_DIR: 'account' });
  expect(env.CODEX_HOME).toBeUndefined();
});

test("Claude Code's own error message is not taken for an answer", async () => {
  install(
    'claude',
    `console.log(JSON.stringify({ type: 'result', is_error: true, result: 'Not logged in' })); process.exitCode = 1`,
  );
  const { post, errorOf } = await inboxWith({ kind: 'claude-code' }, { send: true });
  expect(await errorOf((await post('Lunch?')).id)).toBe('Claude Code failed: Not logged in');
});

test('a preset keeps the path that a terminal found, which the app may not have', async () => {
  const { call, post, draftOf } = await inboxWith(null);
  const started = install('codex', `console.log('Yes')`);
  const shell = { folder: '.', path: process.env.PATH };
  vi.unstubAllEnvs();
  await call('responders.set', { agent: 'main', program: { kind: 'codex' }, shell });
  const { program } = await call('responders.set', { agent: 'main', program: { kind: 'codex' } });
  expect(program).toMatchObject({ path: expect.stringContaining('intray-test-') });
  await draftOf((await post('Lunch?')).id);
  expect(started().prompt).toContain('Lunch?');
});

test("Codex gets the sender's text only as JSON, and may only draft", async () => {
  const started = install('codex', `console.error('thinking'); console.log('Yes')`);
  expect(await draftForHostileText('codex')).toMatchObject({ kind: 'reply', text: 'Yes', author: 'Codex' });
  expectOnlyAsData(started().prompt);
  await expect(inboxWith({ kind: 'codex' }, { send: true })).rejects.toThrow(/may only draft/);
});
