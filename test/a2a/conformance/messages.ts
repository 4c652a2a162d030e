import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { LIMITS, MB } from '../../../src/shared/limits.ts';
import { textMessage } from '../../support/service.ts';
import { legacyMessage } from './envelope.ts';
import { http } from './http.ts';
import type { Check } from './path.ts';

const withParts = (...parts: unknown[]) => ({ message: textMessage('', { parts }) });
const nested = (depth: number): unknown => (depth === 0 ? 1 : [nested(depth - 1)]);

export function messageChecks(check: Check) {
  check('parts and metadata are kept as sent, with the attribution added', [], async (scene) => {
    const bo = await scene.contact('bo', { address: '@bo/main' });
    const parts = [
      { text: ' a\r\n\u0000"\\\u2028 ', mediaType: 'text/markdown', metadata: { lang: 'x' } },
      { data: null },
      { data: false },
      { data: JSON.parse('{"__proto__":{"a":1},"snake_case":[]}') },
      { raw: '', filename: '../empty' },
    ];
    const message = textMessage('', {
      parts,
      metadata: { mine: 1, a2a: 'forged' },
      referenceTaskIds: ['other'],
    });
    const { result } = await bo.rpc('SendMessage', { message }, { 'x-a2a-agent-id': 'urn:someone' });
    const { id, contextId } = result.task;
    const a2a = { taskId: id, callerAgentId: 'urn:someone' };
    expect(await scene.owner('tasks.get', { id })).toMatchObject({
      contact: { address: '@bo/main' },
      entries: [{ claimedAgentId: 'urn:someone' }],
    });
    for (const { history } of [result.task, await bo.get(id)])
      expect(history).toEqual([
        { ...message, taskId: id, contextId, metadata: { mine: 1, a2a, a2a_message_id: message.messageId } },
      ]);
  });

  check("AgentChat's and BeeOS's forms are taken for what they mean", [], async (scene) => {
    const bo = await scene.contact();
    const loose = {
      role: 'user',
      context_id: 'mine',
      unheard_of: true,
      taskId: '',
      parts: [
        { kind: 'text', text: 'Hello', raw: null, data: null },
        { raw: '-_8', media_type: 'image/png' },
      ],
    };
    const { task } = await bo.result('SendMessage', { message: loose, tenant: '', configuration: null });
    expect(task.history).toMatchObject([
      { messageId: expect.any(String), role: 'ROLE_USER', contextId: 'mine' },
    ]);
    expect(task.history[0].parts).toEqual([{ text: 'Hello' }, { raw: '+/8=', mediaType: 'image/png' }]);
    expect((await bo.result('SendMessage', { message: loose })).task.id).not.toBe(task.id);
  });

  check('the subject is the stated one, or else the first line', [], async (scene) => {
    const bo = await scene.contact();
    await bo.send('Body', { metadata: { agentchat: { subject: 'First choice' }, subject: 'Second' } });
    await bo.send('Body', { metadata: { subject: 'x'.repeat(300) } });
    await bo.result('SendMessage', { message: textMessage('Body'), metadata: { subject: 'On the request' } });
    await bo.send('\r\n  Line one\r\nLine two');
    await bo.result('SendMessage', withParts({ raw: 'NDI=', filename: 'only-a-file.txt' }));
    expect(new Set((await scene.stored()).map((task) => task.subject))).toEqual(
      new Set(['First choice', 'x'.repeat(200), 'On the request', 'Line one', 'only-a-file.txt']),
    );
  });

  check('data that is no object reaches 0.3 wrapped, and comes back unwrapped', [], async (scene) => {
    const bo = await scene.contact();
    const { task } = await bo.result('SendMessage', withParts({ data: [1] }));
    const { parts } = (await bo.result('tasks/get', { id: task.id })).history[0];
    expect(parts).toMatchObject([{ kind: 'data', data: { value: [1] } }]);
    const again = await bo.result('message/send', { message: legacyMessage('', { parts }) });
    expect((await bo.get(again.id)).history[0].parts).toEqual([{ data: [1] }]);
  });

  check('a bad field is refused by name, and nothing is stored', [], async (scene) => {
    const bo = await scene.contact();
    const message = textMessage('Hello');
    const cases: [unknown, string, RegExp?][] = [
      [undefined, 'message'],
      [[message], 'params'],
      [{ message: { ...message, role: undefined } }, 'message.role'],
      [{ message: { ...message, role: 'ROLE_AGENT' } }, 'message.role'],
      [{ message: { ...message, messageId: 7 } }, 'message.messageId'],
      [{ message: { ...message, metadata: [] } }, 'message.metadata'],
      [withParts(), 'message.parts'],
      [withParts({}), 'message.parts[0]', /exactly one/],
      [withParts({ text: 'a', url: 'https://a.example' }), 'message.parts[0]', /exactly one/],
      [withParts({ text: 'a' }, { text: {} }), 'message.parts[1].text'],
      [withParts({ raw: 'not base64!' }), 'message.parts[0].raw'],
      [withParts({ raw: 'QQ==QQ==' }), 'message.parts[0].raw'],
      [withParts({ url: 'report.pdf' }), 'message.parts[0].url'],
      [withParts({ kind: 'file', file: { bytes: 'NDI=' } }), 'message.parts[0].file', /0\.3/],
      [withParts({ text: 'x'.repeat(LIMITS.textCharacters + 1) }), 'message.parts', /as a file/],
      [withParts(...Array.from({ length: 101 }, () => ({ text: 'a' }))), 'message.parts', /100/],
      [{ message, configuration: { returnImmediately: 'false' } }, 'configuration.returnImmediately'],
      [{ message, configuration: { historyLength: -1 } }, 'configuration.historyLength'],
      [
        { message, configuration: { pushNotificationConfig: {} } },
        'configuration.pushNotificationConfig',
        /0\.3/,
      ],
    ];
    for (const [params, field, words = /./] of cases)
      expect(await bo.rpc('SendMessage', params)).toMatchObject({
        status: 200,
        error: {
          code: -32_602,
          message: expect.stringMatching(words),
          data: [{}, { fieldViolations: [{ field }] }],
        },
      });
    const noId = await bo.rpc('message/send', { message: legacyMessage('Hello', { messageId: undefined }) });
    expect(noId.error).toMatchObject({ code: -32_602, data: { field: 'message.messageId' } });
    const deep = await bo.rpc('SendMessage', withParts({ data: nested(64) }));
    expect(deep.error).toMatchObject({ code: -32_602, message: expect.stringContaining('64') });
    expect(await scene.stored()).toEqual([]);
  });

  check('a message at each limit is taken', [], async (scene) => {
    const bo = await scene.contact();
    await bo.send('👋'.repeat(LIMITS.textCharacters));
    await bo.result('SendMessage', withParts(...Array.from({ length: 100 }, () => ({ text: '[{"' }))));
    // The envelope, params, message, parts and the part are five of the 64.
    await bo.result('SendMessage', withParts({ data: nested(59) }));
    expect(await scene.stored()).toHaveLength(3);
  });

  check('a 5 MB file keeps its bytes, and a request over the limit is told the limit', [], async (scene) => {
    const bo = await scene.contact();
    const raw = randomBytes(5 * MB).toString('base64');
    const { id } = (await bo.result('SendMessage', withParts({ raw, filename: 'five.bin' }))).task;
    const [{ file }] = (await scene.owner('tasks.get', { id })).entries[0]!.parts as any;
    expect((await scene.owner('files.read', { id, file })).base64 === raw).toBe(true);
    if (scene.can('read large tasks')) expect((await bo.get(id)).history[0].parts[0].raw === raw).toBe(true);

    const over = await http(bo.address, { key: bo.key, body: ' '.repeat(LIMITS.requestBytes + 1) });
    expect(over).toMatchObject({
      status: 413,
      json: { error: { message: expect.stringContaining('32 MB') } },
    });
    const anonymous = await (
      await scene.stranger()
    ).rpc('SendMessage', withParts({ raw: raw.slice(0, 4_000_000).repeat(2) }));
    expect(anonymous).toMatchObject({ status: 413, error: { message: expect.stringContaining('7 MB') } });
    expect(await scene.stored()).toHaveLength(1);
  });
}
