import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { startReceiver } from '../support/receiver.ts';
import { envelope, http } from './conformance/http.ts';
import { startScene } from './conformance/path.ts';

const ODD_VALUES = [
  '',
  ' ',
  '\0',
  '\uD800',
  '__proto__',
  "'; --",
  '%',
  'x'.repeat(5000),
  -1,
  1.5,
  1e308,
  [[]],
  [null],
  {},
];
const junk = fc.oneof(
  fc.constantFrom<unknown>(undefined, null, true, ...ODD_VALUES),
  fc.jsonValue({ maxDepth: 2 }),
);

/** A request that would succeed for each method and route, with every field that it can have. */
function wellFormed(id: string, url: string): [string, object][] {
  const hook = { id: 'hook', url, token: 'token', secret: 'secret' };
  const current = { ...hook, authentication: { scheme: 'Bearer', credentials: 'c' } };
  const legacy = { ...hook, authentication: { schemes: ['Bearer'], credentials: 'c' } };
  const common = {
    messageId: 'm',
    contextId: 'c',
    role: 'user',
    metadata: { subject: 's' },
    extensions: ['e'],
    referenceTaskIds: [id],
  };
  const parts = [
    { text: 't' },
    { raw: 'NDI=', filename: 'f', mediaType: 'a/b' },
    { url },
    { data: 1, metadata: {} },
  ];
  const configuration = { historyLength: 1, returnImmediately: true, taskPushNotificationConfig: current };
  const send = { message: { ...common, parts }, configuration };
  const legacyParts = [
    { kind: 'text', text: 't' },
    { file: { bytes: 'NDI=', name: 'f', mimeType: 'a/b' } },
    { data: {} },
  ];
  return [
    ['SendMessage', send],
    ['SendMessage', { message: { ...common, taskId: id, parts } }],
    ['/message:send', send],
    [
      'message/send',
      {
        message: { ...common, parts: legacyParts },
        configuration: { blocking: false, pushNotificationConfig: legacy },
      },
    ],
    ['GetTask', { id, historyLength: 1 }],
    ['CancelTask', { id: 'nope' }],
    [
      'ListTasks',
      {
        contextId: 'c',
        status: 1,
        pageSize: 5,
        pageToken: '',
        statusTimestampAfter: '2020-01-01T00:00:00Z',
        includeArtifacts: true,
      },
    ],
    ['CreateTaskPushNotificationConfig', { taskId: id, ...current }],
    ['tasks/pushNotificationConfig/set', { taskId: id, pushNotificationConfig: legacy }],
    ['ListTaskPushNotificationConfigs', { taskId: id, pageSize: 1, pageToken: '' }],
    ['tasks/pushNotificationConfig/get', { id, pushNotificationConfigId: 'hook' }],
    ['DeleteTaskPushNotificationConfig', { taskId: id, id: 'hook' }],
    ['/v1/invoke', { message: 't', context_id: 'c', attachments: [{ file_id: 'nope' }], extra: 1 }],
  ];
}

/** Puts `value` in place of the `place`th value, counting depth first from the whole. */
function spoiled(params: object, place: number, value: unknown) {
  let count = 0;
  JSON.stringify(params, (_, each) => (count++, each));
  let countdown = place % count;
  const text = JSON.stringify(params, (_, each) => (countdown-- === 0 ? value : each));
  return text === undefined ? undefined : JSON.parse(text);
}

test('malformed params never give a 500, and an error stores nothing', async () => {
  const scene = await startScene();
  const bo = await scene.contact();
  const { url, host } = await startReceiver();
  await scene.owner('webhooks.allow', { host });
  const { id } = await bo.send('Open', { contextId: 'c' });
  const inboxNow = async () => ({
    counts: await scene.owner('tasks.counts', {}),
    entries: (await scene.owner('tasks.get', { id })).entries.length,
    webhooks: await bo.result('ListTaskPushNotificationConfigs', { taskId: id }),
  });
  let before = await inboxNow();
  let errors = 0;

  const requests = fc.constantFrom(...wellFormed(id, url));
  const property = fc.asyncProperty(requests, fc.nat(), junk, async ([name, sound], place, value) => {
    const params = spoiled(sound, place, value);
    // Without its unknown attachment, an invoke is sound and would wait for the reply.
    fc.pre(name !== '/v1/invoke' || !params?.message || params.attachments?.length > 0);
    const { status, json } = name.startsWith('/')
      ? await http(bo.address + name.slice(1), { key: bo.key, method: 'POST', json: params })
      : await http(bo.address, { key: bo.key, json: envelope(name, params) });
    expect(status).toBeLessThan(500);
    const after = await inboxNow();
    if (json.error) {
      errors += 1;
      expect(json.error.message).toMatch(/\w+ \w+/);
      expect(after).toEqual(before);
    }
    before = after;
  });
  await fc.assert(property, { seed: 9, numRuns: 400 });
  expect(errors).toBeGreaterThan(150);
  expect(scene.inbox.logged.filter(({ level }) => level === 'error')).toEqual([]);
});
