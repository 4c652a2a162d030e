import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LongOutput } from '../../src/inbox/local-agents/programs/long-output.ts';
import { memoryFiles } from '../../src/relay/away/memory-files.ts';
import { readJson } from '../../src/shared/json.ts';
import { EXACT } from '../a2a/conformance/exact-content.ts';
import { envelope, openStream as openRawStream, textOf } from '../a2a/conformance/http.ts';
import { eventually, scratchFolder, textMessage } from '../support/service.ts';
import { createGate, HOSTILE, inboxWith, isAlive, openStream, script } from './support.ts';

const SEND = { send: true };

test('a command drafts by default, and the caller learns nothing of it', async () => {
  const { bo, post, draftOf } = await inboxWith(script(`console.log('Re: ' + text)`));
  const { id } = await post('Lunch?');
  expect(await draftOf(id)).toMatchObject({
    kind: 'reply',
    text: 'Re: Lunch?',
    author: 'answer.cjs',
    stale: false,
  });
  const seen = await bo.get(id);
  expect(seen.status.state).toBe('TASK_STATE_SUBMITTED');
  expect(JSON.stringify(seen)).not.toContain('Re: ');
});

test('a blocking send and an invoke get the answer of a responder that may send', async () => {
  const { bo, call } = await inboxWith(
    script(`say({ intray: 'reply', text: 'Yes', thought: 'Hungry' })`),
    SEND,
  );
  await call('contacts.set', { id: bo.contactId, waitSeconds: 60 });
  const task = await bo.send('Lunch?');
  expect(task.artifacts[0].parts).toEqual([{ text: 'Yes' }]);
  expect(JSON.stringify(task)).not.toContain('Hungry');
  expect((await call('tasks.get', task)).entries.at(-1)).toMatchObject({
    author: 'answer.cjs',
    approvedBy: null,
  });

  const [responder] = await call('responders.list', {});
  await call('responders.set', { ...responder, shareThought: true });
  const response = await fetch(`${bo.address}v1/invoke`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${bo.key}` },
    body: JSON.stringify({ message: 'Lunch?' }),
  });
  expect(await response.json()).toMatchObject({ reply: 'Yes', thought: 'Hungry' });
});

test('a run gets its own thread as data, an empty folder and a minimal environment', async () => {
  vi.stubEnv('SOME_SECRET', 'hunter2');
  onTestFinished(() => void vi.unstubAllEnvs());
  const body = `say({ intray: 'reply', data: { stdin, env: process.env, cwd: process.cwd(), files: fs.readdirSync('.'), argv: process.argv.slice(2) } })`;
  const { inbox, call, post, draftOf } = await inboxWith(null);
  await post('Earlier', { contextId: 'plans' });
  await post('Another thread');
  await (await inbox.contact('cy')).send('Another contact', { contextId: 'plans' });
  const program = script(body);
  program.command.push('$HOME; *');
  await call('responders.set', { agent: 'main', program, instructions: 'Be brief' });
  const parts = [{ text: HOSTILE }, { raw: 'AAEC', filename: '../x.bin' }];
  const { id } = await post('', { contextId: 'plans', parts });
  await call('requests.approve', { ids: [id] });

  const { stdin, env, cwd, files, argv } = (await draftOf(id)).data;
  const task = JSON.parse(stdin);
  expect(task.history[0].parts).toEqual(parts);
  expect(task.metadata.intray).toMatchObject({ from: 'bo', instructions: 'Be brief' });
  expect(task.metadata.intray.earlier.map(({ history }) => history[0].parts[0].text)).toEqual(['Earlier']);
  expect(stdin).not.toMatch(/[@\u001B\u009B]|Another/);
  expect({ files, argv }).toEqual({ files: [], argv: ['$HOME; *'] });
  expect(JSON.stringify(env)).not.toMatch(/hunter2|INTRAY/);
  expect(existsSync(cwd)).toBe(false);
});

test('each form of output is read as what it means', async () => {
  const { post, draftOf, errorOf } = await inboxWith(script('process.stdout.write(text)'));
  const file = { name: 'a.txt', base64: 'aGk=' };
  const read = [
    ['\uFEFFOne\r\nTwo\r\n', { kind: 'reply', text: 'One\nTwo' }],
    ['{"kind": "ask"}', { kind: 'reply', text: '{"kind": "ask"}' }],
    ['{curly} words', { kind: 'reply', text: '{curly} words' }],
    ['{\r\n  "text": "When?",\r\n  "intray": "ask"\r\n}\r\n', { kind: 'ask', text: 'When?' }],
    ['{"intray":"decline"}', { kind: 'decline', text: '' }],
    [
      JSON.stringify({ intray: 'reply', files: [file], data: null }),
      { files: [{ name: 'a.txt', size: 2 }], data: null },
    ],
    [
      '{"intray":"chunk","text":"A"}\n{"intray":"progress","text":"x"}\n{"intray":"chunk","text":"B"}',
      { text: 'AB' },
    ],
  ] as const;
  const refused = [
    ['{"intray":"reply","text":"cut', /not valid/],
    ['{"intray":"reply","txet":"Hi"}', /txet/],
    ['{"intray":"reply","files":[{"name":"a","path":"/a"}]}', /files\.0\.base64/],
    ['{"intray":"progress","text":"x"}\n', /without writing an answer/],
  ] as const;
  for (const [output, draft] of read) expect(await draftOf((await post(output)).id)).toMatchObject(draft);
  for (const [output, error] of refused) expect(await errorOf((await post(output)).id)).toMatch(error);
});

test('a long output is read as it comes, with the same results and errors as a short one', async () => {
  const body = `const base64 = Buffer.alloc(3e6, 'abcdefg').toString('base64');
    const files = [{ base64, name: 'a.bin' }, { name: 'b.txt', base64: 'aGk=' }];
    say({ intray: 'chunk', text: 'Here' });
    const json = JSON.stringify({ intray: 'reply', files });
    const outputs = {
      sound: '\\uFEFF' + JSON.stringify({ files, intray: 'reply' }, null, 2),
      cut: json.slice(0, -2),
      damaged: json.replace('YWJj', 'YW!j'),
      keyless: JSON.stringify({ files }),
      plain: 'Short' + ' '.repeat(1e6) + 'end',
      failing: json.slice(0, 1e6) + '\\n',
    };
    if (text === 'failing') (console.error('No disk'), (process.exitCode = 1));
    process.stdout.write(outputs[text]);`;
  const { bo, call, post, draftOf, errorOf } = await inboxWith(script(body));
  const refused = {
    cut: /not valid/,
    damaged: /files\.0\.base64/,
    keyless: /more than 65536 characters/,
    plain: /more than 65536 characters/,
    failing: /No disk/,
  };
  for (const [text, error] of Object.entries(refused))
    expect(await errorOf((await post(text)).id)).toMatch(error);

  const { id } = await post('sound');
  const { version } = await draftOf(id);
  await call('drafts.send', { id, version });
  const [text, large, small] = (await bo.get(id)).artifacts[0].parts;
  expect([text, small]).toMatchObject([{ text: 'Here' }, { raw: 'aGk=', filename: 'b.txt' }]);
  expect(large.raw === Buffer.alloc(3e6, 'abcdefg').toString('base64')).toBe(true);
});

test('the file in a long output is stored before the output ends', async () => {
  const writer = { write: vi.fn(async () => {}), end: vi.fn(), discard: vi.fn() };
  const output = new LongOutput({ ...memoryFiles(), create: () => writer });
  await output.write(`{"files":[{"base64":"${'YWJj'.repeat(10_000)}`);
  expect(writer.write).toHaveBeenCalledWith(Buffer.from('abc'.repeat(10_000)));
});

test('a reply that came in pieces has each word once in a 0.3 stream', async () => {
  const gate = createGate();
  const body = `${gate.wait} for (const text of ['The total', ' is 4.\\n']) say({ intray: 'chunk', text });
    say({ intray: 'reply', text: 'The total is 4.\\nThanks.' });`;
  const { bo } = await inboxWith(script(body), SEND);
  const json = envelope('message/stream', { message: textMessage('Go') });
  const stream = await openRawStream(bo.address, { key: bo.key, json });
  await stream.next();
  gate.open();
  const events = await stream.rest();
  const updates = events.filter(({ artifact }) => artifact);
  expect(updates.map(({ artifact }) => textOf(artifact)).join('')).toBe('The total is 4.\nThanks.');
  expect(updates.at(-1)).toMatchObject({ append: true, lastChunk: true });
  expect(events.at(-1).status).toEqual({ state: 'completed', timestamp: expect.any(String) });
});

test('a responder reads and writes numbers with all their digits', async () => {
  const body = `console.log('{"intray":"reply","data":' + /"data":(.*?1.0}})/.exec(stdin)[1] + '}');`;
  const { post, draftOf } = await inboxWith(script(body));
  const { id } = await post('', { parts: [{ data: readJson(EXACT) }] });
  expect(JSON.stringify((await draftOf(id)).data)).toBe(EXACT);
});

test('a responder that crashes leaves its caller no stack trace and no half artifact', async () => {
  const gate = createGate();
  const body = `say({ intray: 'progress', text: 'Looking' }); say({ intray: 'chunk', text: 'Half a' });
    ${gate.wait} console.log('at secret.js:1'); throw new Error('secret fault');`;
  const { bo, errorOf, reaches } = await inboxWith(script(body), SEND);
  const stream = await openStream(bo, 'Go');
  await reaches(stream.id, 'WORKING');
  await eventually(() => expect(stream.pieces()).toEqual(['Half a']));
  gate.open();

  expect(await errorOf(stream.id)).toMatch(/exited with code 1:[\s\S]*secret fault/);
  const task = await reaches(stream.id, 'SUBMITTED');
  expect(task.artifacts).toBeUndefined();
  await eventually(() => expect(stream.pieces()).toEqual(['Half a', '']));
  expect(stream.events.findLast((event) => event.artifactUpdate).artifactUpdate.append).toBe(false);
  expect(JSON.stringify([task, stream.events])).not.toContain('secret');
});

test("a responder's decline stands alone", async () => {
  const { post, reaches } = await inboxWith(
    script(`say({ intray: 'decline', text: 'Not my field.' })`),
    SEND,
  );
  const task = await reaches((await post('Fix my sink')).id, 'REJECTED');
  expect(task.status.message.parts).toEqual([{ text: 'This task was declined: Not my field.' }]);
  expect(task.artifacts).toBeUndefined();
});

test('cancel ends the whole process tree, even a daemon', async () => {
  const gate = createGate();
  const body = `const start = (detached) => require('node:child_process')
      .spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60000)'], { detached, stdio: 'ignore' }).pid;
    const daemon = Number(require('node:child_process').execFileSync(process.execPath, ['-p',
      'const start = ' + start + '; setImmediate(process.exit); String(start(true))']));
    globalThis.more = [start(false), start(true), daemon]; ${gate.wait}`;
  const { bo, post, assistance } = await inboxWith(script(body));
  const { id } = await post('Go');
  const [{ pid, more }] = await gate.reached();
  expect([pid, ...more].map(isAlive)).toEqual([true, true, true, true]);
  await bo.result('CancelTask', { id });
  await eventually(() => expect([pid, ...more].filter(isAlive)).toEqual([]));
  expect(await assistance(id)).toMatchObject({ run: null, draft: null });
});

test('a run is stopped at its time limit and at its output limits', async () => {
  const gate = createGate();
  const body = `if (text === 'long') return console.log('x'.repeat(70000));
    while (text === 'flood') await new Promise((go) => process.stdout.write('x'.repeat(1e6), go));
    ${gate.wait}`;
  const { inbox, post, errorOf } = await inboxWith(script(body));
  expect(await errorOf((await post('long')).id)).toMatch(/more than 65536 characters/);
  expect(await errorOf((await post('flood')).id)).toMatch(/more than 32 MB/);
  const { id } = await post('hang');
  const [{ pid }] = await gate.reached();
  inbox.clock.advance(300_000);
  expect(await errorOf(id)).toMatch(/stopped after its 300 s/);
  expect(isAlive(pid)).toBe(false);
});

test('the test finds the program or says why not, and stores nothing', async () => {
  const { call } = await inboxWith(null);
  const tryOut = (...command: string[]) =>
    call('responders.test', { agent: 'main', program: { kind: 'command', command } });
  expect(await tryOut(...script(`console.log('Hello')`).command)).toMatchObject({
    ok: true,
    detail: expect.stringMatching(/^It replied in [\d.]+ s: Hello$/),
  });
  const plain = join(scratchFolder(), 'plain.sh');
  writeFileSync(plain, 'echo hi');
  const faults = [
    ['no-such-program', /not found on the PATH/],
    ['python3 answer.py', /give each argument by itself/],
    ['./answer.sh', /give the full path/],
    [`${plain}x`, /no program at/],
    [plain, process.platform === 'win32' ? /plain\.sh/ : /not executable/],
  ] as const;
  for (const [name, detail] of faults)
    expect(await tryOut(name)).toMatchObject({ ok: false, detail: expect.stringMatching(detail) });
  expect(await call('responders.list', {})).toEqual([]);
  expect((await call('tasks.counts', {})).all).toBe(0);
});
