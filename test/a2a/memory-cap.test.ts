import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { HTTP_LIMITS } from '../../src/a2a/http-limits.ts';
import { LIMITS, MB } from '../../src/shared/limits.ts';
import { cliJson, startCli } from '../support/cli.ts';
import { callerAt, scratchFolder } from '../support/service.ts';
import { http } from './conformance/http.ts';
import { dial, head } from './sockets.ts';

/** The built service, with a heap far smaller than what is about to be sent to it. */
async function startCapped() {
  const home = scratchFolder();
  await startCli(home, ['serve', '--port', '0'], { NODE_OPTIONS: '--max-old-space-size=256' });
  const { address, key } = await cliJson(home, 'keys', 'create', 'bo', '--sends-per-minute', '0');
  return callerAt(address, key);
}

const sending = (message: string) =>
  `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"role":"ROLE_USER",${message}}}}`;
const withData = (json: string) => sending(`"parts":[{"data":${json}}]`);
const LONG = `"${'a'.repeat(20 * MB)}"`;
const repeated = (item: string, count: number) => `[${`${item},`.repeat(count - 1)}${item}]`;

test('input at ten times each limit is refused by name, under a memory cap', async () => {
  const bo = await startCapped();
  const cases: [body: string, limit: string][] = [
    [withData('['.repeat(640) + ']'.repeat(640)), '64 deep'],
    [withData('['.repeat(10 * MB)), '64 deep'],
    [withData(repeated('{}', 10_000_000)), 'values'],
    [withData(`{${Array.from({ length: 999_000 }, (_, key) => `"k${key}":0`).join()}}`), 'values'],
    [withData(LONG), '4 MB'],
    [withData(`{${LONG}:0}`), '4 MB'],
    [sending(`"parts":[{"url":"data:,${LONG.slice(1)}}]`), '4 MB'],
    [sending(`"parts":[{"text":"a","metadata":{"raw":${LONG}}}]`), '4 MB'],
    [sending(`"parts":[{"text":"a"}],"metadata":{"a":${LONG}}`), '4 MB'],
    [sending(`"parts":${repeated('{"text":"a"}', 1000)}`), '100 items'],
    [sending(`"parts":${repeated('{}', 40_000)}`), '100 items'],
    [sending(`"parts":[{"text":"${'語'.repeat(10 * LIMITS.textCharacters)}"}]`), '65536 characters'],
    [sending(`"parts":[{"text":"a"}],"messageId":"${'a'.repeat(2560)}"`), '256 characters'],
  ];
  for (const [body, limit] of cases)
    expect((await http(bo.address, { key: bo.key, body })).json.error?.message).toContain(limit);

  const endless = await dial(bo, head(bo, { 'transfer-encoding': 'chunked' }));
  const chunk = Buffer.from(`${MB.toString(16)}\r\n${' '.repeat(MB)}\r\n`);
  for (let sent = 0; sent < 10 * LIMITS.requestBytes && !endless.socket.destroyed; sent += MB)
    await new Promise((resolve) => endless.socket.write(chunk, resolve));
  await endless.until('32 MB');
  expect((await bo.result('ListTasks', {})).totalSize).toBe(0);

  const mostValues = withData(repeated('{}', HTTP_LIMITS.jsonValues / 2 - 100));
  expect((await http(bo.address, { key: bo.key, body: mostValues })).json.error).toBeUndefined();
});

test('of many large files at once, each is stored or told to try again', async () => {
  const bo = await startCapped();
  const body = Buffer.from(sending(`"parts":[{"raw":"${randomBytes(15 * MB).toString('base64')}"}]`));
  const request = { key: bo.key, body, headers: { 'content-type': 'application/json' } };
  const answers = await Promise.all(Array.from({ length: 12 }, () => http(bo.address, request)));

  const stored = answers.filter(({ status }) => status === 200).map(({ json }) => json.result.task.id);
  const refused = answers.filter(({ status, headers }) => status === 429 && headers.has('retry-after'));
  expect(stored.length).toBeGreaterThanOrEqual(4);
  expect(stored.length + refused.length).toBe(12);
  const { tasks } = await bo.result('ListTasks', {});
  expect(new Set(tasks.map((task: any) => task.id))).toEqual(new Set(stored));
});
