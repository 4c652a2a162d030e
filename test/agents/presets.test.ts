import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { parse } from 'smol-toml';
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
  // The developer's own accounts must not matter.
  for (const variable of ['CLAUDE_CONFIG_DIR', 'CODEX_HOME']) vi.stubEnv(variable, folder);
  for (const variable of ['ANTHROPIC_MODEL', 'ANTHROPIC_BASE_URL']) vi.stubEnv(variable, undefined);
  vi.stubEnv('PATH', folder + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  return () => JSON.parse(readFileSync(record, 'utf8'));
}

async function draftForHostileText(kind: string) {
  const { call, post, draftOf } = await inboxWith({ kind }, { instructions: 'Be brief' });
  writeFileSync(join((await call('notes.list', {})).folder, 'prices.md'), `Plums cost 4\n${HOSTILE}`);
  const { id } = await post(HOSTILE);
  await call('requests.approve', { ids: [id] });
  return draftOf(id);
}

function expectOnlyAsData(prompt: string) {
  expect(prompt).toMatch(/^You answer messages[\s\S]*Be brief[\s\S]*Plums cost 4/);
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

function settingsIn(variable: string, name: string, text: string) {
  const folder = scratchFolder();
  writeFileSync(join(folder, name), text);
  vi.stubEnv(variable, folder);
}

const destinationOf = async (call, kind) =>
  (await call('responders.destination', { agent: 'main', kind })).detail;
const CLAUDE_SAYS_YES = `console.log(JSON.stringify({ is_error: false, result: 'Yes' }))`;

test("Claude Code keeps the owner's endpoint, model and sign-in, and none of their other settings", async () => {
  const started = install('claude', CLAUDE_SAYS_YES);
  const env = {
    ANTHROPIC_BASE_URL: 'https://llm.example.org/claude',
    ANTHROPIC_AUTH_TOKEN: 'sesame',
    EDITOR: 'vi',
  };
  const settings = { model: 'private', apiKeyHelper: 'get-key', env, hooks: { Stop: [] } };
  settingsIn('CLAUDE_CONFIG_DIR', 'settings.json', `\uFEFF${JSON.stringify(settings)}\r\n`);
  const { call, post, draftOf } = await inboxWith({ kind: 'claude-code' });
  await draftOf((await post('Lunch?')).id);
  const { args, env: given } = started();
  expect(JSON.parse(args[args.indexOf('--settings') + 1])).toEqual({
    model: 'private',
    apiKeyHelper: 'get-key',
  });
  expect(given).toMatchObject({ ANTHROPIC_BASE_URL: env.ANTHROPIC_BASE_URL, ANTHROPIC_AUTH_TOKEN: 'sesame' });
  expect(given.EDITOR).toBeUndefined();
  expect(await destinationOf(call, 'claude-code')).toBe('Mail goes to private at llm.example.org.');
});

test("a terminal's choice of provider is kept for the app, which lacks it, and is never read back", async () => {
  const started = install('claude', CLAUDE_SAYS_YES);
  settingsIn('CLAUDE_CONFIG_DIR', 'settings.json', '');
  const { call, post, draftOf } = await inboxWith(null);
  const variables = { CLAUDE_CODE_USE_BEDROCK: '1', AWS_SECRET_ACCESS_KEY: 'sesame', GITHUB_TOKEN: 'other' };
  const program = { kind: 'claude-code' };
  await call('responders.set', {
    agent: 'main',
    program,
    shell: { folder: '.', path: process.env.PATH, variables },
  });
  await call('responders.set', { agent: 'main', program, instructions: 'Edited in the window' });
  await draftOf((await post('Lunch?')).id);
  expect(started().env).toMatchObject({ CLAUDE_CODE_USE_BEDROCK: '1', AWS_SECRET_ACCESS_KEY: 'sesame' });
  expect(started().env.GITHUB_TOKEN).toBeUndefined();
  expect(await destinationOf(call, 'claude-code')).toMatch(/ at Amazon Bedrock.$/);
  expect(JSON.stringify(await call('responders.list', {}))).not.toContain('sesame');
});

test("Codex keeps the owner's provider and model, with no secret on its command line and no sub-agents", async () => {
  const started = install('codex', `console.log('Yes')`);
  const config = `model = "private"
    model_provider = "office"
    [model_providers.office]
    name = "Office"
    base_url = "https://llm.example.org/v1"
    experimental_bearer_token = "sesame"
    http_headers = { x-team = "open" }
    [mcp_servers.files]
    command = "files"`;
  settingsIn('CODEX_HOME', 'config.toml', config);
  const { call, post, draftOf } = await inboxWith({ kind: 'codex' });
  await draftOf((await post('Lunch?')).id);
  const { args, env } = started();
  const given = parse(args.filter((arg) => /^(?:model|agents|mcp)/.test(arg)).join('\n')) as any;
  expect(given).toMatchObject({ model: 'private', model_provider: 'office', agents: { enabled: false } });
  const { base_url, env_key, env_http_headers } = given.model_providers.office;
  expect([base_url, env[env_key], env[env_http_headers['x-team']]]).toEqual([
    'https://llm.example.org/v1',
    'sesame',
    'open',
  ]);
  expect(args.join(' ')).not.toMatch(/sesame|mcp_servers/);
  expect(await destinationOf(call, 'codex')).toBe('Mail goes to private at llm.example.org.');
});

test.each([
  ['claude-code', 'CLAUDE_CONFIG_DIR', 'settings.json', '{"env": {"ANTHROPIC_API_KEY": sesame}}'],
  ['codex', 'CODEX_HOME', 'config.toml', 'key = sesame'],
  ['codex', 'CODEX_HOME', 'config.toml', 'profile = "missing"'],
])('%s gets no mail while its settings cannot be understood', async (kind, variable, name, text) => {
  const started = install(kind === 'codex' ? 'codex' : 'claude', '');
  const { post, errorOf } = await inboxWith({ kind });
  settingsIn(variable, name, text);
  const error = await errorOf((await post('Lunch?')).id);
  expect(error).toMatch(new RegExp(`${name}.*no mail`));
  expect(error).not.toContain('sesame');
  expect(started).toThrow('ENOENT');
});
