// Runs docs/protocol.md from top to bottom.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { rpcError, statusError } from '../../src/a2a/server/error-responses.ts';
import { IntrayError, type ErrorCode } from '../../src/shared/errors.ts';
import { cliJson } from '../support/cli.ts';
import { startReceiver } from '../support/receiver.ts';
import { eventually } from '../support/service.ts';
import { http } from './conformance/http.ts';
import { startScene } from './conformance/path.ts';
import { arrival } from './conformance/tasks.ts';

const PAGE = readFileSync(new URL('../../docs/protocol.md', import.meta.url), 'utf8');

function requestOf(base: string, example: string) {
  const [head = '', body] = example.split('\n\n');
  const [first = '', ...lines] = head.split('\n');
  const [method, path] = first.split(' ');
  const headers = Object.fromEntries(new Headers(lines.map((line) => line.split(': ') as [string, string])));
  return () => http(base + path, { method, headers, body });
}

async function runScript(source: string, env: object) {
  const options = { cwd: import.meta.dirname, env: { ...process.env, ...env } };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ['--input-type=module', '-e', source],
    options,
  );
  return stdout.trim();
}

const VERIFY = `
  const { secret, headers, body } = JSON.parse(process.env.DELIVERY);
  console.log(verifyStandard(secret, headers, body).task.id, isSignedAsBeeOS(secret, headers, body), isSignedAsBeeOS(secret, headers, body + ' '));`;

test('every example works as shown', async () => {
  const scene = await startScene();
  const { address, key } = await scene.contact();
  const receiver = await startReceiver();
  await scene.owner('webhooks.allow', { host: receiver.host });
  const values: Record<string, string> = { KEY: key, 'https://hooks.example/a2a': receiver.url };
  const filled = (text: string) =>
    text.replaceAll(
      /\b(?:KEY|TASK_ID|FILE_ID)\b|https:\/\/hooks\.example\/a2a/g,
      (name) => values[name] ?? name,
    );
  let request: ReturnType<typeof requestOf>;
  let answer: ReturnType<typeof request> | undefined;

  const examples: Record<string, (text: string) => Promise<unknown>> = {
    async http(text) {
      request = requestOf(scene.base, filled(text));
      answer = request();
    },
    async json(text) {
      const shown = JSON.parse(filled(text), (_, value) => (value === '…' ? expect.any(String) : value));
      let { json } = await answer!;
      // An attempt is logged a moment after its receiver has answered.
      if (json.deliveries)
        await eventually(async () => expect(({ json } = await request()).json).toMatchObject(shown));
      expect(json).toMatchObject(shown);
      values.TASK_ID ??= json.result?.task.id;
      values.FILE_ID = json.file_id;
    },
    async sh(text) {
      values.TASK_ID = await arrival(scene);
      const [, ...words] = filled(text).match(/"[^"]*"|\S+/g)!;
      await cliJson(scene.inbox.home, ...words.map((word) => word.replaceAll('"', '')));
    },
    async js(text) {
      if (!text.includes('verifyStandard')) {
        const id = await runScript(text, { ADDRESS: address, KEY: key });
        return scene.answer(id, 'decline', 'Only an example.');
      }
      const delivery = { ...(await receiver.received()), secret: /whsec_[^"]+/.exec(PAGE)![0] };
      const printed = await runScript(text + VERIFY, {
        DELIVERY: JSON.stringify(delivery),
        FORCE_COLOR: '0',
      });
      expect(printed).toBe(`${values.TASK_ID} true false`);
    },
  };
  const blocks = [...PAGE.matchAll(/^```(\w*)\n(.*?)\n```$/gms)];
  expect(blocks.length).toBeGreaterThan(15);
  for (const [, language, text] of blocks) await examples[language!]!(text!);
});

test('the table of errors has the codes that are sent', () => {
  const rows = [...PAGE.matchAll(/^\| `(\w+)` +\| (-\d+) +\| (\d+) /gm)];
  expect(rows).toHaveLength(21);
  for (const [, code, rpc, status] of rows) {
    const error = new IntrayError(code as ErrorCode, 'Some words.');
    expect([code, rpcError(error, false).error, statusError(error).status]).toMatchObject([
      code,
      { code: Number(rpc) },
      Number(status),
    ]);
  }
});
