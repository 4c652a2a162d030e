// These tests compare JSON as text, since parsing it would round the numbers that they look for.
import { expect } from 'vitest';
import { readJson } from '../../../src/shared/json.ts';
import { envelope, http, openStream, textOf } from './http.ts';
import type { Check } from './path.ts';

export const EXACT =
  '{"order":1234567890123456789,"far":1e999,"price":1.50,"list":[-0,0.10000000000000000001],"__proto__":{"名":1.0}}';

const withData = (data: string, fields = '') =>
  `{"messageId":"m","role":"user"${fields},"parts":[{"data":${data}}]}`;

export function exactContentChecks(check: Check) {
  check('numbers keep their digits in every binding and version, in and out', [], async (scene) => {
    const { address, key } = await scene.contact();
    const message = withData(EXACT, `,"metadata":{"of":${EXACT}}`);
    const params = `{"message":${message},"configuration":{"historyLength":5.0}}`;
    const rpc = (method: string, padding = '') =>
      `{"jsonrpc":"2.0","id":9007199254740993,"method":"${method}",${padding}"params":${params}}`;
    const answers = [
      await http(address, { key, body: rpc('message/send') }),
      await http(address, { key, body: rpc('SendMessage', ' '.repeat(300_000)) }),
      await http(`${address}message:send`, { key, body: params }),
    ];
    expect(answers[0].text).toContain('"id":9007199254740993');
    for (const { text } of answers) expect(text.split(EXACT)).toHaveLength(3);
    const { id } = answers[2].json.task;
    expect(await scene.stored()).toHaveLength(1);

    const stream = await openStream(address, { key, json: envelope('tasks/resubscribe', { id }) });
    await stream.frame();
    await scene.answer(id, 'reply', '', { data: readJson(`{"back":${EXACT}}`) });
    let events = '';
    for (let frame; (frame = await stream.frame()) !== null;) events += frame;
    expect(events).toContain(`{"back":${EXACT}}`);
    for (const method of ['GetTask', 'tasks/get']) {
      const { text } = await http(address, { key, json: envelope(method, { id }) });
      expect(text).toContain(`{"back":${EXACT}}`);
      expect(text).toContain(`"data":${EXACT}`);
    }
  });

  check(
    'a retry is known by the value of its numbers, or by the rounded one that 0.1.0 stored',
    [],
    async (scene) => {
      const { address, key } = await scene.contact();
      const send = async (data: string, fields = '') =>
        (await http(`${address}message:send`, { key, body: `{"message":${withData(data, fields)}}` })).json
          .task;
      const orders = [];
      for (const order of ['1234567890123456800', '1234567890123456789', '1234567890123456790'])
        orders.push((await send(order)).id);
      expect(new Set(orders).size).toBe(3);
      expect((await send('1234567890123456789.0')).id).toBe(orders[1]);

      const { id } = await send('[0.1,1]');
      expect((await send('[0.10000000000000000001,1.0]')).id).toBe(id);
      await send('0.1', `,"taskId":"${id}"`);
      await send('0.10000000000000000001', `,"taskId":"${id}"`);
      expect(await scene.stored()).toHaveLength(4);
      expect((await scene.owner('tasks.get', { id })).entries).toHaveLength(2);
    },
  );

  check('a completed reply has its words once in 0.3, and also in the status in 1.0', [], async (scene) => {
    const bo = await scene.contact();
    const [{ id }, wordless] = [await bo.send('When?'), await bo.send('How much?')];
    await scene.answer(id, 'reply', 'At noon.');
    await scene.answer(wordless.id, 'reply', '', { data: { total: 4 } });
    const legacy = await bo.result('tasks/get', { id, historyLength: 0 });
    expect(legacy.artifacts[0].parts).toEqual([{ kind: 'text', text: 'At noon.' }]);
    expect(legacy.status).toEqual({ state: 'completed', timestamp: expect.any(String) });
    expect(textOf((await bo.get(id)).status.message)).toBe('At noon.');
    expect(textOf((await bo.result('tasks/get', { id: wordless.id })).status.message)).toMatch(
      /attached data/,
    );
  });

  check('no event holds a raw character that some readers take for a line break', [], async (scene) => {
    const bo = await scene.contact();
    const text = 'a\u2028b\u2029c\u0085d';
    for (const [method, reply, fields] of [
      ['SubscribeToTask', text, {}],
      ['tasks/resubscribe', text.repeat(9000), {}],
      ['SubscribeToTask', text, { parts: [{ text }, { raw: 'AAEC' }] }],
    ] as const) {
      const { id } = await bo.send(text, fields);
      const stream = await openStream(bo.address, { key: bo.key, json: envelope(method, { id }, text) });
      let events = await stream.frame();
      await scene.answer(id, 'reply', reply);
      for (let frame; (frame = await stream.frame()) !== null;) events += frame;
      expect(events).not.toMatch(/[\u2028\u2029\u0085]/);
      expect(events).toContain(String.raw`"text":"a\u2028b\u2029c\u0085d`);
    }
  });
}
