// What other agents really send, read in Sent and through an A2A responder.
import { expect, test } from 'vitest';
import { readJson } from '../../src/shared/json.ts';
import { inboxWith } from '../agents/support.ts';
import { eventually } from '../support/service.ts';
import { artifact, startScriptedAgent, status, text } from './scripted-agent.ts';
import { type AgentKind, startSdkAgent } from './sdk-agent.ts';
import { startSender } from './sender.ts';

const done = status('completed');
const chunks = (...pieces: string[]) => pieces.map((piece, at) => artifact('a', [text(piece)], at > 0));
const tokens = (...pieces: string[]) => pieces.map((piece) => status('working', text(piece)));
const votes = ['yes', 'no', 'yes'].map((vote, at) => artifact(`a${at}`, [text(vote)]));
const words = Array.from({ length: 300 }, (_, at) => (at === 0 ? 'Word' : ` w${at % 7}`));
const book = Array.from({ length: 2500 }, (_, at) => `${at} `);
const fragments = ['ha', 'ha', 'ha!'].map((piece) => ({ artifactId: 'a', parts: [text(piece)] }));
const thought = text('The owner is on holiday.', { adk_thought: true });

/** A name, the events, the reply, and any progress that comes before it. */
const CASES: [string, object[], string, string[]?][] = [
  ['three artifacts', [...votes, done], 'yes\n\nno\n\nyes'],
  ['a status that repeats an artifact', [...votes, status('completed', text('yes'))], 'yes\n\nno\n\nyes'],
  ['appended chunks', [...chunks('The', ' total', ' is'), done], 'The total is'],
  ['equal chunks', [...chunks('1', '0', '0', '0'), done], '1000'],
  ['chunks in Chinese', [...chunks('今天', '天气', '很好。'), done], '今天天气很好。'],
  ['fragments under one id', [{ ...done, kind: 'task', artifacts: fragments }], 'hahaha!'],
  [
    'paragraphs',
    [artifact('a', [text('It will rain.'), text('Take a coat.')]), done],
    'It will rain.\n\nTake a coat.',
  ],
  ['tokens', [...tokens(...words), done], words.join('')],
  ['more tokens than a task has messages', [...tokens(...book), done], book.join('')],
  [
    'tokens, then their text',
    [...tokens(...words), status('completed', text(words.join('')))],
    words.join(''),
  ],
  ['tokens, then an artifact', [...tokens(...words), ...chunks(words.join('')), done], words.join('')],
  ['tokens in Chinese', [...tokens('谢', '谢', '你'), status('completed', text('。'))], '谢谢你。'],
  ...[
    ['正在查询天气', '已找到三个结果。', '正在生成报告'],
    ['查询天气', '生成报告'],
    ['検索中', '結果をまとめています'],
  ].map((notes): (typeof CASES)[0] => [
    notes[0],
    [...tokens(...notes), status('completed', text('今天晴。'))],
    '今天晴。',
    notes,
  ]),
  ['a note, then tokens in Chinese', [...tokens('正在查询', '今天', '晴。'), done], '今天晴。', ['正在查询']],
  [
    'long pieces in Chinese',
    [...tokens('今天北京', '天气非常', '好，适合', '出门散步。'), done],
    '今天北京天气非常好，适合出门散步。',
  ],
  [
    'progress, then tokens',
    [...tokens('Looking it up.', 'Hel', 'lo', ' there'), done],
    'Hello there',
    ['Looking it up.'],
  ],
  [
    'progress that comes back',
    [...tokens('Reading', 'Writing', 'Reading'), status('completed', text('No.'))],
    'No.',
    ['Reading', 'Writing', 'Reading'],
  ],
  [
    'reasoning',
    [status('working', thought), artifact('a', [thought, text('Not this week.')]), done],
    'Not this week.',
  ],
];

test('each reply is one whole text in Sent', async () => {
  const ana = await startSender();
  await Promise.all(
    CASES.map(async ([name, script, reply, progress = []]) => {
      const id = await ana.send((await startScriptedAgent(script)).url);
      await ana.reaches(id, 'completed');
      expect
        .soft((await ana.thread(id)).slice(1), name)
        .toEqual([...progress, reply].map((each) => `them: ${each}`));
    }),
  );
});

test.each([true, false])('and through a responder, streaming: %s', async (streaming) => {
  const agent = await startScriptedAgent([], { streaming });
  const { post, draftOf } = await inboxWith({ kind: 'a2a', url: agent.url });
  for (const [name, script, reply] of CASES) {
    agent.play(script);
    expect.soft((await draftOf((await post(name)).id)).text.trim(), name).toBe(reply.trim());
  }
});

test.each([false, true])(
  "a responder's reasoning reaches the caller only if it is shared: %s",
  async (shareThought) => {
    const result = { kind: 'data', data: { diary: 'holiday' }, metadata: { adk_type: 'function_response' } };
    const agent = await startScriptedAgent([
      status('working', thought),
      artifact('tool', [result]),
      artifact('a', [thought]),
      artifact('a', [text('Not this week.')], true),
      done,
    ]);
    const { bo, post, reaches } = await inboxWith(
      { kind: 'a2a', url: agent.url },
      { send: true, shareThought },
    );
    const { id } = await reaches((await post('Lunch?')).id, 'COMPLETED');
    const task = JSON.stringify(await bo.get(id));
    expect(task.includes(thought.text)).toBe(shareThought);
    expect(task).not.toContain('diary');
  },
);

test('an artifact that repeats the streamed text is not shown again beside a closing status', async () => {
  const script = [...tokens('It', ' rains.'), ...chunks('It rains.'), status('completed', text('Done'))];
  const [ana, agent] = await Promise.all([startSender(), startScriptedAgent(script)]);
  const id = await ana.send(agent.url);
  await ana.reaches(id, 'completed');
  expect((await ana.thread(id)).slice(1)).toEqual(['them: It rains.', 'them: Done']);
});

test('tokens on a stream are held back until their text is whole', async () => {
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent()]);
  const id = await ana.send(agent.origin);
  const execution = await agent.execution();
  await eventually(() => expect(agent.calls('SubscribeToTask')).toHaveLength(1));
  for (const word of words.slice(0, 20)) execution.status('working', word);
  await ana.reaches(id, 'working');
  expect(await ana.thread(id)).toHaveLength(1);
  for (const word of words.slice(20, 70)) execution.status('working', word);
  execution.status('completed');
  await ana.reaches(id, 'completed');
  expect((await ana.thread(id)).slice(1)).toEqual([`them: ${words.slice(0, 70).join('')}`]);
});

test.each<AgentKind>([
  { version: '1.0', binding: 'JSONRPC' },
  { version: '1.0', binding: 'HTTP+JSON' },
  { version: '0.3', binding: 'JSONRPC' },
  { version: '0.3', binding: 'HTTP+JSON' },
])('exact numbers, a long file and the subject travel in $version over $binding', async (kind) => {
  const exact = '{"order":1234567890123456789,"far":1e999,"__proto__":{}}';
  const base64 = Buffer.alloc(500_001, 'radar').toString('base64');
  const card = kind.version === '0.3' && kind.binding === 'HTTP+JSON' ? { preferredTransport: 'REST' } : {};
  const [ana, agent] = await Promise.all([startSender(), startSdkAgent({ ...kind, card })]);
  // The agent sends the request's own parts back, byte for byte.
  agent.intercept((request: any, response, next) => {
    if (request.method === 'GET') return next();
    const [parts] = /"(?:parts|content)":\[.*\]/.exec(request.raw.slice(request.raw.indexOf('"messageId"')))!;
    const result = `{"message":{"messageId":"m",${parts}}}`;
    response.type('json').send(kind.binding === 'JSONRPC' ? `{"result":${result}}` : result);
  });
  const id = await ana.send(agent.origin, {
    subject: 'Oslo',
    data: readJson(exact) as any,
    files: [{ name: 'a.bin', base64 }],
  });
  expect((await ana.reaches(id, 'completed')).subject).toBe('Oslo');
  expect((await ana.thread(id))[1]).toBe(`them: Will it rain?\n\n${exact}`);
  expect((await ana.files(id))[0]?.base64 === base64).toBe(true);
  expect(agent.requests.at(-1)?.raw).toContain('"metadata":{"subject":"Oslo"}');
});

test('exact numbers go to an A2A responder and back to the caller', async () => {
  const exact = '{"order":1234567890123456789,"far":1e999,"__proto__":{}}';
  const agent = await startSdkAgent();
  agent.intercept((request, response, next) => {
    if (request.method === 'GET') return next();
    const task = `{"id":"t","contextId":"c","status":{"state":"TASK_STATE_COMPLETED"},"artifacts":[{"artifactId":"a","parts":[{"data":${exact}}]}]}`;
    if (request.body.method === 'SendMessage')
      return response.type('json').send(`{"result":{"task":${task}}}`);
    response.type('text/event-stream').send(`data: {"result":{"task":${task}}}\n\n`);
  });
  const { bo, reaches } = await inboxWith({ kind: 'a2a', url: agent.origin }, { send: true });
  const { id } = await bo.send('', { parts: [{ data: readJson(exact) }] });
  await reaches(id, 'COMPLETED');
  expect(agent.requests.at(-1)?.raw).toContain(exact);
  const response = await fetch(`${bo.address}tasks/${id}?historyLength=0`, {
    headers: { authorization: `Bearer ${bo.key}` },
  });
  expect(await response.text()).toContain(`"data":${exact}`);
});
