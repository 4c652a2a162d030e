import { describe, expect, test } from 'vitest';
import { eventually } from '../support/service.ts';
import { type AgentKind, startSdkAgent } from './sdk-agent.ts';
import { startSender } from './sender.ts';

const KINDS: AgentKind[] = [
  { version: '1.0', binding: 'JSONRPC', streaming: true },
  { version: '1.0', binding: 'HTTP+JSON', streaming: true },
  { version: '1.0', binding: 'JSONRPC', streaming: false },
  { version: '0.3', binding: 'JSONRPC', streaming: true },
  { version: '0.3', binding: 'HTTP+JSON', streaming: true },
  { version: '0.3', binding: 'HTTP+JSON', streaming: false },
];
const BYTES = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString('base64');

describe.each(KINDS)('the SDK in $version over $binding, streaming: $streaming', (kind) => {
  test('a conversation with progress, a question, and files both ways', async () => {
    const [ana, agent] = await Promise.all([startSender(), startSdkAgent(kind)]);
    const id = await ana.send(agent.origin, {
      files: [{ name: 'map.bin', base64: BYTES }],
      data: { days: 2 },
    });

    const first = await agent.execution(1);
    expect(first.message.parts).toMatchObject([
      { text: 'Will it rain?' },
      { raw: BYTES },
      { data: { days: 2 } },
    ]);
    first.status('working', 'Looking.');
    await ana.reaches(id, 'working');
    first.status('input-required', 'Where?');
    expect(await ana.reaches(id, 'input-required')).toMatchObject({
      unread: true,
      bucket: 'sent',
      contact: { name: 'Weather' },
    });

    await ana.call('outbound.followUp', { id, text: 'Oslo.' });
    const second = await agent.execution(2);
    expect(second).toMatchObject({ taskId: first.taskId, message: { parts: [{ text: 'Oslo.' }] } });
    second.artifact([{ text: 'Rain ' }]);
    second.artifact(
      [{ text: 'all day.' }, { raw: BYTES, filename: 'radar.bin', mediaType: 'image/png' }],
      true,
    );
    second.status('completed');

    await ana.reaches(id, 'completed');
    expect(await ana.thread(id)).toEqual([
      'us: Will it rain?\n\n{"days":2}',
      'them: Looking.',
      'them: Where?',
      'us: Oslo.',
      'them: Rain all day.',
    ]);
    expect(await ana.files(id)).toMatchObject([{ base64: BYTES, mediaType: 'image/png' }]);
    await ana.shows(id, { state: 'settled', remoteTaskId: first.taskId, problem: null, nextAttemptAt: null });
  });

  test('a bare Message is the whole answer, and a later task joins its context', async () => {
    const [ana, agent] = await Promise.all([
      startSender(),
      startSdkAgent({ ...kind, bare: [{ text: 'No.' }] }),
    ]);
    const id = await ana.send(agent.origin);
    const next = await ana.send(agent.origin, { text: 'And on Friday?', thread: id });
    await ana.reaches(id, 'completed');
    expect(await ana.thread(id)).toEqual(['us: Will it rain?', 'them: No.']);
    await ana.reaches(next, 'completed');
    expect(agent.executions.map((execution) => execution.contextId)).toEqual([
      agent.executions[0]?.contextId,
      agent.executions[0]?.contextId,
    ]);
    expect((await ana.call('tasks.thread', { id })).map((task) => task.id)).toEqual([id, next]);
  });

  test('a cancel reaches the agent', async () => {
    const [ana, agent] = await Promise.all([startSender(), startSdkAgent(kind)]);
    const id = await ana.send(agent.origin);
    await ana.shows(id, { state: 'following' });
    expect(await ana.call('outbound.cancel', { id })).toMatchObject({ state: 'canceled' });
    await eventually(() => expect(agent.canceled).toEqual([agent.executions[0]?.taskId]));
    await ana.shows(id, { state: 'settled', problem: null });
    expect(await ana.thread(id)).toEqual(['us: Will it rain?', 'note: You canceled this task.']);
  });
});
