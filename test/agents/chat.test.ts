import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { parseModelOutput, replyTokens } from '../../src/inbox/local-agents/programs/prompt.ts';
import { eventually } from '../support/service.ts';
import { HOSTILE, inboxWith, openStream } from './support.ts';

const SSE = { 'content-type': 'text/event-stream' };
const JSON_TYPE = { 'content-type': 'application/json' };
const event = (value) => `data: ${JSON.stringify(value)}\n\n`;
const chunk = (delta, finish_reason = null) =>
  event({ object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason }] });
const END = `${chunk({}, 'stop')}${event({ choices: [], usage: { total_tokens: 9 } })}data: [DONE]\n\n`;
const says = (content: string) => (response) => response.writeHead(200, SSE).end(chunk({ content }) + END);

/** With `ollama`, it answers the question by which an Ollama is known. */
async function startEndpoint(answer, { ollama = false } = {}) {
  const endpoint = { answer, requests: [] as any[], url: '', program: undefined };
  const server = createServer((request, response) => {
    if (request.method === 'GET')
      return void (ollama && request.url === '/api/version'
        ? response.end('{"version":"0.24.0"}')
        : response.writeHead(404).end());
    void json(request).then((body) => {
      endpoint.requests.push({ path: request.url, headers: request.headers, body, response });
      endpoint.answer(response);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  endpoint.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  endpoint.program = { kind: 'chat', url: endpoint.url, model: 'tiny' };
  return endpoint;
}

test('tokens reach the caller as they come, and reasoning does not', async () => {
  const endpoint = await startEndpoint((response) =>
    response
      .writeHead(200, SSE)
      .write(
        chunk({ role: 'assistant', content: null }) +
          chunk({ reasoning: 'Hmm' }) +
          chunk({ content: 'Noon ' }),
      ),
  );
  const { bo } = await inboxWith(endpoint.program, { send: true });
  const stream = await openStream(bo, 'Lunch?');
  await eventually(() => expect(stream.pieces()).toEqual(['Noon ']));
  endpoint.requests[0].response.end(chunk({ content: 'works' }) + END);
  await stream.ended;
  expect(stream.pieces()).toEqual(['Noon ', 'works', 'Noon works']);
  expect(stream.events.at(-1).statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
  expect(JSON.stringify(stream.events)).not.toContain('Hmm');
});

test('a drafting model streams nothing to the caller', async () => {
  const { bo, draftOf, reaches } = await inboxWith((await startEndpoint(says('Private'))).program);
  const stream = await openStream(bo, 'Lunch?');
  expect((await draftOf(stream.id)).text).toBe('Private');
  await bo.result('CancelTask', { id: stream.id });
  await stream.ended;
  expect(JSON.stringify([stream.events, await reaches(stream.id, 'CANCELED')])).not.toContain('Private');
});

test("the model gets the thread as alternating messages, the sender's text only as the user's, and no tools", async () => {
  const endpoint = await startEndpoint(says('**Ask:** Which day?'));
  const { call, post, reaches, draftOf } = await inboxWith(endpoint.program, {
    send: true,
    instructions: 'Be brief',
  });
  const file = { raw: Buffer.from('a,b').toString('base64'), filename: 'menu.csv', mediaType: 'text/csv' };
  const { id } = await post('', { parts: [{ text: 'Lunch?' }, file] });
  expect((await reaches(id, 'INPUT_REQUIRED')).status.message.parts).toEqual([{ text: 'Which day?' }]);
  endpoint.answer = says('Fine');
  await call('responders.set', { agent: 'main', program: endpoint.program, instructions: 'Be brief' });
  await post(HOSTILE, { taskId: id });
  await call('requests.approve', { ids: [id] });
  await draftOf(id);
  await call('drafts.redo', { id, note: 'Warmer' });
  await draftOf(id);

  const { messages, ...rest } = endpoint.requests[2].body;
  expect(rest).toEqual({ model: 'tiny', stream: true });
  expect(messages).toEqual([
    { role: 'system', content: expect.stringMatching(/Be brief[\s\S]*"Fine"[\s\S]*Warmer$/) },
    { role: 'user', content: 'Lunch?\n\n[The attached file "menu.csv":]\na,b' },
    { role: 'assistant', content: 'Which day?' },
    { role: 'user', content: HOSTILE },
  ]);
});

test('the model gets the notes, and the owner is told if they do not fit', async () => {
  const error = { message: 'the request exceeds the available context size' };
  const endpoint = await startEndpoint((response) => response.writeHead(400).end(JSON.stringify({ error })));
  const { call, post, errorOf } = await inboxWith(endpoint.program);
  writeFileSync(join((await call('notes.list', {})).folder, 'prices.md'), 'Plums cost 4');
  expect(await errorOf((await post('How much?')).id)).toMatch(/your notes \(12 characters\) do not fit/);
  expect(endpoint.requests[0].body.messages[0].content).toContain('"prices.md": "Plums cost 4"');
});

test('an address works however it is entered, and a stored key stays with its origin', async () => {
  const [endpoint, other] = [await startEndpoint(says('Hi')), await startEndpoint(says('Hi'))];
  const { call } = await inboxWith({ ...endpoint.program, key: ' Bearer sk-1\r\n' });
  const tryOut = (url: string) =>
    call('responders.test', { agent: 'main', program: { kind: 'chat', url, model: 'tiny' } });
  const host = endpoint.url.slice('http://'.length);
  for (const entered of [
    ` ${host} `,
    `HTTP://${host}/v1/`,
    `${host}/v1/chat/completions`,
    `${host}/api/chat`,
    other.url,
  ])
    expect(await tryOut(entered)).toMatchObject({ ok: true });
  expect(endpoint.requests.map(({ path, headers }) => `${path} ${headers.authorization}`)).toEqual(
    Array(4).fill('/v1/chat/completions Bearer sk-1'),
  );
  expect(other.requests[0].headers.authorization).toBeUndefined();
  expect(JSON.stringify(await call('responders.list', {}))).not.toContain('sk-1');
});

test("each provider's faults reach the owner with their cause, and never become an answer", async () => {
  const endpoint = await startEndpoint(null);
  const elsewhere = await startEndpoint(says('Hi'));
  const { post, errorOf, bo } = await inboxWith(endpoint.program, { send: true });
  const half = chunk({ content: 'Half an ans' });
  const tooLong = {
    code: 400,
    message: 'exceeds the available context size',
    type: 'exceed_context_size_error',
  };
  const faults = [
    // Ollama
    [
      404,
      JSON_TYPE,
      '{"error":{"message":"model \'tiny\' not found","type":"not_found_error","param":null,"code":null}}',
      /HTTP 404: model 'tiny' not found/,
    ],
    [401, JSON_TYPE, '{"error":"unauthorized"}', /unauthorized.*Check the key/],
    [404, {}, '404 page not found', /HTTP 404: 404 page not found/],
    // llama.cpp
    [400, JSON_TYPE, JSON.stringify({ error: tooLong }), /HTTP 400: exceeds the available/],
    [200, SSE, half + event({ error: tooLong }), /exceeds the available/],
    [200, SSE, `error: ${JSON.stringify(tooLong)}\n\ndata: [DONE]\n\n`, /exceeds the available/],
    // LM Studio
    [200, JSON_TYPE, '{"error":"Unexpected endpoint or method."}', /Unexpected endpoint/],
    [200, SSE, END, /wrote nothing/],
    // Any server
    [200, SSE, half + chunk({}, 'length'), /ran out of room/],
    [200, SSE, half, /broke off/],
    [200, { 'content-type': 'text/html' }, '<html>', /not a chat endpoint/],
    [307, { location: elsewhere.url }, '', /redirects to/],
    [200, SSE, chunk({ content: 'x'.repeat(70_000) }), /more than 65536 characters/],
  ] as const;
  for (const [status, headers, body, error] of faults) {
    endpoint.answer = (response) => response.writeHead(status, headers).end(body);
    const { id } = await post('Hello');
    expect(await errorOf(id)).toMatch(error);
    expect((await bo.get(id)).status.state).toBe('TASK_STATE_SUBMITTED');
  }
  endpoint.answer = (response) => response.destroy();
  expect(await errorOf((await post('Hello')).id)).toMatch(/Could not reach http:\/\/127.0.0.1/);
  expect(elsewhere.requests).toEqual([]);
});

test('a server that does not stream is read whole', async () => {
  const message = { role: 'assistant', content: '<think>No.</think>\nDECLINE: Busy' };
  const endpoint = await startEndpoint((response) =>
    response.writeHead(200, JSON_TYPE).end(JSON.stringify({ choices: [{ message }] })),
  );
  const { post, draftOf } = await inboxWith(endpoint.program);
  expect(await draftOf((await post('Lunch?')).id)).toMatchObject({
    kind: 'decline',
    text: 'Busy',
    author: 'tiny',
  });
});

test('cancel hangs up on the model', async () => {
  const endpoint = await startEndpoint((response) =>
    response.writeHead(200, SSE).write(chunk({ content: 'So' })),
  );
  const { bo, post } = await inboxWith(endpoint.program);
  const { id } = await post('Lunch?');
  await eventually(() => expect(endpoint.requests).toHaveLength(1));
  await bo.result('CancelTask', { id });
  await eventually(() => expect(endpoint.requests[0].response.closed).toBe(true));
});

test('however the output is cut into tokens, only the reply is streamed', async () => {
  const words = fc.tuple(
    fc.constantFrom('', '\n', '<think>secret</think>\n\n', ' <think>a < b, ASK: secret</think>'),
    fc.constantFrom('', 'ASK: ', 'decline:', '**DECLINE:** ', '*Ask*: ', 'Asking ', '**Bold** ', '<b>'),
    fc.constantFrom('Noon suits me well.', '日本語の返事です'),
  );
  await fc.assert(
    fc.property(
      words,
      fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 80, maxLength: 80 }),
      (parts, sizes) => {
        let streamed = '';
        const passOn = replyTokens((text) => (streamed += text));
        let rest = parts.join('');
        for (const size of sizes) {
          passOn(rest.slice(0, size));
          rest = rest.slice(size);
        }
        const { kind, text } = parseModelOutput(parts.join(''));
        expect(text).not.toContain('secret');
        expect(streamed).toBe(kind === 'reply' ? text : '');
      },
    ),
    { seed: 6, numRuns: 300 },
  );
});

test('reasoning whose opening tag the template wrote stays out of the answer', () => {
  expect(parseModelOutput('Let me see.\n</think>\n\nNoon')).toMatchObject({
    text: 'Noon',
    thought: 'Let me see.',
  });
  expect(parseModelOutput('It ends at </think> in the log.').text).toBe('It ends at </think> in the log.');
});

const lines = (...values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

test('Ollama is asked for a context that holds the whole prompt, and may not cut it', async () => {
  const endpoint = await startEndpoint(
    (response) =>
      response.end(
        lines(
          { message: { content: '', thinking: 'Hmm' } },
          { message: { content: 'Noon' } },
          { done: true, done_reason: 'stop' },
        ),
      ),
    { ollama: true },
  );
  const { post, draftOf } = await inboxWith(endpoint.program);
  const text = `${'word '.repeat(8000)}end`;
  expect((await draftOf((await post(text)).id)).text).toBe('Noon');
  const [{ path, body }] = endpoint.requests;
  expect(path).toBe('/api/chat');
  expect(body).toMatchObject({ truncate: false, shift: false, options: { num_ctx: 32_768 } });
  expect(body.messages.at(-1).content).toBe(text);
});

test.each([
  [400, [{ error: 'the input length exceeds the context length' }], /do not fit in the context of tiny/],
  [200, [{ message: { content: 'Half' } }, { done: true, done_reason: 'length' }], /ran out of room/],
  [200, [{ message: { content: 'Half' } }], /broke off/],
])('what Ollama could not do whole is a failure, and is not sent: %s %j', async (status, values, error) => {
  const endpoint = await startEndpoint((response) => response.writeHead(status).end(lines(...values)), {
    ollama: true,
  });
  const { bo, post, errorOf } = await inboxWith(endpoint.program, { send: true });
  const { id } = await post('Lunch?');
  expect(await errorOf(id)).toMatch(error);
  expect((await bo.get(id)).status.state).toBe('TASK_STATE_SUBMITTED');
});

test('a model gets the whole of a text file, or none of the task', async () => {
  const endpoint = await startEndpoint(says('Read'));
  const { bo, draftOf, errorOf } = await inboxWith(endpoint.program);
  const sendFile = async (text: string) => {
    const parts = [{ raw: Buffer.from(text).toString('base64'), filename: 'a.txt', mediaType: 'text/plain' }];
    return (await bo.result('SendMessage', { message: { role: 'ROLE_USER', parts } })).task.id;
  };
  const whole = `${'line\n'.repeat(30_000)}the last line`;
  await draftOf(await sendFile(whole));
  expect(endpoint.requests[0].body.messages.at(-1).content).toContain(whole);
  expect(await errorOf(await sendFile(whole.repeat(3)))).toMatch(/too long to give to a model whole/);
  expect(endpoint.requests).toHaveLength(1);
});
