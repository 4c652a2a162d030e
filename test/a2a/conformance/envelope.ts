import { expect } from 'vitest';
import { textMessage } from '../../support/service.ts';
import { envelope, http } from './http.ts';
import type { Check } from './path.ts';

export const legacyMessage = (text: string, fields = {}) =>
  textMessage(text, { kind: 'message', role: 'user', parts: [{ kind: 'text', text }], ...fields });

export function envelopeChecks(check: Check) {
  check('the method picks the protocol version, and an unknown version is refused', [], async (scene) => {
    const bo = await scene.contact();
    for (const version of [undefined, '0.3', '1.0', '1.0.1', '0.3.0']) {
      const headers = version ? { 'a2a-version': version } : {};
      expect((await bo.rpc('message/send', { message: legacyMessage('Old') }, headers)).result).toMatchObject(
        {
          kind: 'task',
          status: {
            state: 'submitted',
            message: { kind: 'message', role: 'agent', parts: [{ kind: 'text' }] },
          },
        },
      );
      const { result } = await bo.rpc('SendMessage', { message: textMessage('New') }, headers);
      expect(result.task.status.state).toBe('TASK_STATE_SUBMITTED');
    }
    const message = textMessage('From the future');
    for (const version of ['7.0', '1.1', '0.2', 'latest'])
      expect(await bo.rpc('SendMessage', { message }, { 'a2a-version': version })).toMatchObject({
        status: 200,
        error: { code: -32_009, data: [{ reason: 'VERSION_NOT_SUPPORTED', domain: 'a2a-protocol.org' }] },
      });
    const rest = await http(`${bo.address}message:send?A2A-Version=7.0`, { key: bo.key, json: { message } });
    expect(rest).toMatchObject({
      status: 400,
      json: { error: { details: [{ reason: 'VERSION_NOT_SUPPORTED' }] } },
    });
    expect(await scene.stored()).toHaveLength(10);
  });

  check('the answer comes in the media type that was sent', [], async (scene) => {
    const { address, key } = await scene.contact();
    const send = (url: string, type: string, json: object) =>
      http(url, { key, json, headers: { 'content-type': type } });
    const params = { message: textMessage('Hello') };
    for (const [sent, answered] of [
      ['application/json', 'application/json'],
      ['Application/JSON; charset=UTF-8', 'application/json'],
      ['application/a2a+json', 'application/a2a+json'],
    ] as const)
      for (const answer of [
        await send(address, sent, envelope('SendMessage', params)),
        await send(`${address}message:send`, sent, params),
      ]) {
        expect(answer.text).toContain('TASK_STATE_SUBMITTED');
        expect(answer.headers.get('content-type')).toBe(answered);
      }
    const { json } = await send(address, 'text/plain', envelope('SendMessage', params));
    expect(json.error).toMatchObject({ code: -32_005, message: expect.stringContaining('application/json') });
    expect((await send(`${address}message:send`, 'text/plain', params)).status).toBe(415);
  });

  check('bad JSON and bad envelopes have their own codes', [], async (scene) => {
    const { address, key } = await scene.contact();
    const cases: [string | Uint8Array<ArrayBuffer>, number][] = [
      ['', -32_700],
      ['{"jsonrpc":"2.0",', -32_700],
      [Buffer.from('{"jsonrpc":"2.0","id":"\xff"}', 'latin1'), -32_700],
      ['null', -32_600],
      [JSON.stringify([envelope('GetTask', { id: 'a' })]), -32_600],
      ['{"id":1,"method":"GetTask"}', -32_600],
      ['{"jsonrpc":"2.0","id":1}', -32_600],
      ['{"jsonrpc":"2.0","id":{},"method":"GetTask"}', -32_600],
    ];
    for (const [body, code] of cases) {
      expect(await http(address, { key, body })).toMatchObject({ status: 200, json: { error: { code } } });
      const strict = await http(address, { key, body, headers: { 'a2a-version': '1.0' } });
      expect(strict).toMatchObject({ status: 400, json: { jsonrpc: '2.0', error: { code } } });
    }
    for (const id of ['abc', 0, null]) {
      const unknown = await http(address, { key, json: envelope('constructor', {}, id) });
      expect(unknown).toMatchObject({ status: 200, json: { id, error: { code: -32_601 } } });
    }
    for (const route of ['nothing/here', 'tasks/%zz']) {
      const { status, json } = await http(address + route, { key });
      expect([400, 404]).toContain(status);
      expect(json.error.message).toMatch(/path/);
    }
    expect(await scene.stored()).toEqual([]);
  });

  check('a byte order mark, CRLF and a missing last slash change nothing', [], async (scene) => {
    const { address, key } = await scene.contact();
    const json = envelope('SendMessage', { message: textMessage('Hello') });
    const body = `\uFEFF${JSON.stringify(json, null, 2).replaceAll('\n', '\r\n')}\r\n`;
    const { id } = (await http(address, { key, json })).json.result.task;
    expect((await http(address.slice(0, -1), { key, body })).json.result.task.id).toBe(id);
  });
}
