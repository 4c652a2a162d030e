import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/shared/clock.ts';
import { startCabled } from '../relay/scenes.ts';
import { inStep } from '../support/relay.ts';
import { eventually } from '../support/service.ts';

test('a reminder waits for held mail, fires once for what has no answer, and goes when it is read', async () => {
  const { ana, cable, reconnect } = await startCabled();
  const bo = await ana.contact();
  const [ignored, answered, unasked] = [
    await bo.send('Book it'),
    await bo.send('Order it'),
    await bo.send('Hi'),
  ];
  const ids = [ignored.id, answered.id];
  for (const id of ids) await ana.call('tasks.answer', { id, kind: 'ask', text: 'Which?' });
  await ana.call('tasks.prioritize', { ids, priority: 'low' });
  const at = ana.clock.now() + HOUR;
  await expect(ana.call('reminders.set', { ids: [unasked.id], at })).rejects.toThrow(
    'not waiting for an answer',
  );
  await expect(ana.call('reminders.set', { ids, at: at + 30 * DAY })).rejects.toThrow('expires on');
  expect(await ana.call('reminders.set', { ids: [...ids, unasked.id], at })).toMatchObject({ count: 2 });
  const { undo } = await ana.call('reminders.set', { ids, at: null });
  await ana.call('undo.apply', { token: undo });
  const arrivals = [];
  ana.service.listen((event) => event.type === 'arrived' && arrivals.push(event));

  await inStep(ana);
  cable.cut();
  await expect.poll(async () => (await ana.call('status.get', {})).relay.state).toBe('connecting');
  await bo.send('The red one', { taskId: answered.id });
  ana.clock.advance(2 * HOUR);
  await expect.poll(async () => (await ana.call('status.get', {})).relay.outOfReach).toBe(true);
  expect(await ana.call('reminders.list', { dueOnly: true })).toEqual([]);
  await reconnect();
  await eventually(() =>
    expect(arrivals).toMatchObject([
      { count: 1, latest: { id: ignored.id, unread: true, reminder: { at, isDue: true } } },
    ]),
  );

  ana.clock.advance(MINUTE);
  await ana.restart();
  await inStep(ana);
  const notes = async ({ id }) =>
    (await ana.call('tasks.get', { id })).entries.filter(({ from }) => from === 'note');
  expect([await notes(ignored), await notes(answered)].map((each) => each.length)).toEqual([1, 0]);
  expect(JSON.stringify(await bo.get(ignored.id))).not.toContain('remind');
  await ana.call('tasks.mark', { ids, unread: false });
  expect(await ana.call('reminders.list', {})).toEqual([]);

  // A question that is taken back takes its reminder with it.
  const asked = await ana.call('tasks.answer', { id: unasked.id, kind: 'ask', text: 'Who?', undoable: true });
  expect(await ana.call('reminders.set', { ids: [unasked.id], at: at + DAY })).toMatchObject({ count: 1 });
  await ana.call('undo.apply', { token: asked.undo });
  expect(await ana.call('reminders.list', {})).toEqual([]);
});
