import { parseSseStream } from '@a2a-js/sdk';
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/shared/clock.ts';
import { startCabled } from '../relay/scenes.ts';
import { inStep } from '../support/relay.ts';
import { eventually, startTestService, textMessage } from '../support/service.ts';

const TEXT = 'Hiking <b>alone</b>. Ask Cy.';
const noteIn = (task) =>
  task.status.message.parts.find((part) => part.metadata?.['urn:intray:out-of-office']);
const pageAt = async (address: string) => (await fetch(address, { headers: { accept: 'text/html' } })).text();

test('every form of receipt carries the note, and strangers see it only by choice', async () => {
  const ana = await startTestService();
  const [bo, stranger] = [await ana.contact(), await ana.stranger()];
  const earlier = await bo.send('Before she left');
  const until = new Date(ana.clock.now() + 5 * DAY).setHours(0, 0, 0, 0);
  const { note } = await ana.call('outOfOffice.set', { until, text: ` ${TEXT}\r\n` });
  expect(note.date).toMatch(/^\w+day \d+ \w+ \d{4}$/);
  const words = `The owner is away until ${note.date}.\n\n${TEXT}`;

  const task = await bo.send('Lunch?');
  expect(task.status.state).toBe('TASK_STATE_SUBMITTED');
  expect(noteIn(task)).toEqual({
    text: words,
    metadata: { 'urn:intray:out-of-office': { until: new Date(until).toISOString() } },
  });
  expect(noteIn(await bo.get(earlier.id)).text).toBe(words);
  expect((await bo.result('ListTasks', {})).tasks.filter(noteIn)).toHaveLength(2);
  expect(noteIn(await bo.result('tasks/get', { id: task.id })).text).toBe(words);
  const post = (path: string, body: object) =>
    fetch(bo.address + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${bo.key}` },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, ...body }),
    });
  const stream = parseSseStream(
    await post('', { method: 'SendStreamingMessage', params: { message: textMessage('Hi') } }),
  );
  expect(noteIn(JSON.parse((await stream.next()).value.data).result.task).text).toBe(words);
  const mcp = await post('mcp', {
    method: 'tools/call',
    params: { name: 'get_reply', arguments: { task_id: task.id, wait_seconds: 0 } },
  });
  expect(JSON.parse((await mcp.json()).result.content[0].text).message).toBe(words);

  const request = await stranger.send('Anyone home?');
  expect(JSON.stringify(request) + (await pageAt(ana.address))).not.toMatch(/away until|Hiking/i);
  await ana.call('outOfOffice.set', { until, text: TEXT, isPublic: true });
  expect(noteIn(await stranger.get(request.id)).text).toBe(words);
  expect(await pageAt(ana.address)).toMatch(new RegExp(`Away until ${note.date}.*Hiking &.*alone`));

  await ana.call('tasks.answer', { id: task.id, kind: 'reply', text: 'Yes' });
  expect(noteIn(await bo.get(task.id))).toBeUndefined();
  await ana.call('outOfOffice.end', {});
  expect(await bo.get(earlier.id)).toEqual(earlier);
  await expect(ana.call('outOfOffice.set', { until: 1 })).rejects.toThrow('That time has passed.');
});

test('the relay gives the note with the laptop off, until its date, and the owner knows when it has it', async () => {
  const { ana, relay, cable, reconnect } = await startCabled();
  const bo = await ana.contact();
  await inStep(ana);
  const away = { until: ana.clock.now() + 60 * DAY, text: TEXT, isPublic: true };
  expect(await ana.call('outOfOffice.set', away)).toMatchObject({ isRelayBehind: false });
  cable.cut();
  await expect.poll(async () => (await ana.call('status.get', {})).relay.state).toBe('connecting');
  await ana.contact('cy');
  expect(await ana.call('outOfOffice.get', {})).toMatchObject({ isRelayBehind: false });
  expect(await ana.call('outOfOffice.end', {})).toEqual({ note: null, isRelayBehind: true });
  expect(await ana.call('outOfOffice.set', { ...away, text: 'Sailing' })).toMatchObject({
    isRelayBehind: true,
  });
  await reconnect();
  expect(await ana.call('outOfOffice.get', {})).toMatchObject({ isRelayBehind: false });

  await ana.stop();
  await relay.restart();
  const held = await eventually(() => bo.send('Lunch?', { messageId: 'lunch' }));
  expect(noteIn(held).text).toContain('Sailing');
  expect(await pageAt(bo.address)).toContain('Sailing');
  const invoked = await fetch(`${bo.address}v1/invoke`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${bo.key}` },
    body: '{"message":"Dinner?"}',
  });
  expect((await invoked.json()).message).toContain('Sailing');

  relay.clock.jump(61 * DAY);
  expect(noteIn(await bo.get(held.id))).toBeUndefined();
  expect(noteIn(await bo.send('Back yet?'))).toBeUndefined();
  expect(await pageAt(bo.address)).not.toContain('Sailing');
  ana.clock.jump(61 * DAY);
  await ana.restart();
  await inStep(ana);
  expect(await ana.call('tasks.get', { id: held.id })).toMatchObject({ bucket: 'waiting' });
});

test('nothing expires for want of the owner until three days after they are really back', async () => {
  const ana = await startTestService();
  const [bo, stranger] = [await ana.contact(), await ana.stranger()];
  const deadline = new Date(ana.clock.now() + DAY).toISOString();
  const [waiting, request, asked, urgent] = [
    await bo.send('Lunch?'),
    await stranger.send('Hello'),
    await bo.send('Book it'),
    await bo.send('By tomorrow', { metadata: { intray: { deadline } } }),
  ];
  await ana.call('tasks.answer', { id: asked.id, kind: 'ask', text: 'Where?' });
  const states = (...tasks) =>
    Promise.all(tasks.map(async ({ id }) => (await ana.call('tasks.get', { id })).state));
  await ana.call('outOfOffice.set', { until: ana.clock.now() + 40 * DAY });
  await ana.call('tasks.snooze', { ids: [(await bo.send('Later')).id], until: ana.clock.now() + 40 * DAY });

  ana.clock.advance(39 * DAY);
  await expect.poll(() => states(asked, urgent)).toEqual(['failed', 'failed']);
  // The lid stays shut for ten days past the date.
  await ana.stop();
  ana.clock.jump(11 * DAY);
  await ana.restart();
  await expect.poll(async () => (await ana.call('settings.get', {})).backAt).toBeGreaterThan(0);
  ana.clock.advance(3 * DAY - HOUR);
  await ana.restart();
  await ana.call('outOfOffice.end', {});
  expect(await states(waiting, request)).toEqual(['submitted', 'submitted']);
  ana.clock.advance(HOUR + MINUTE);
  await expect.poll(() => states(waiting, request)).toEqual(['failed', 'failed']);
});

test('another Intray shows the note once, and reminds its owner only after asking for the answer', async () => {
  const [ana, bo] = [await startTestService(), await startTestService({ handle: 'bo' })];
  const { key, address } = await ana.contact();
  await ana.call('outOfOffice.set', { until: ana.clock.now() + DAY, text: TEXT });
  const send = (text: string) => bo.call('outbound.send', { address, key, text });
  const [ignored, answered] = [await send('Lunch?'), await send('Dinner?')];
  const notes = async ({ id }) =>
    (await bo.call('tasks.get', { id })).entries
      .filter(({ from }) => from === 'note')
      .map(({ body }) => body);
  await expect.poll(() => notes(answered)).toEqual([expect.stringContaining(TEXT)]);
  await bo.call('reminders.set', { ids: [ignored.id, answered.id], at: bo.clock.now() + HOUR });

  await bo.stop();
  const { id } = (await ana.call('tasks.list', {})).items.find(({ subject }) => subject === 'Dinner?');
  await ana.call('tasks.answer', { id, kind: 'reply', text: 'Yes' });
  bo.clock.jump(2 * HOUR);
  await bo.restart();
  await expect
    .poll(() => bo.call('reminders.list', {}))
    .toMatchObject([{ id: ignored.id, reminder: { isDue: true } }]);
  expect(await notes(ignored)).toEqual([
    expect.stringContaining(TEXT),
    expect.stringContaining('there has been no answer'),
  ]);
  expect(await notes(answered)).toHaveLength(1);
});
