import { expect, test } from 'vitest';
import { quietHours } from '../../src/contract/quiet-hours.ts';
import { createLifecycle } from '../../src/inbox/core/lifecycle.ts';
import { createQuietHours } from '../../src/inbox/core/quiet-hours.ts';
import { HOUR, MINUTE } from '../../src/shared/clock.ts';
import { createTestClock } from '../support/clock.ts';
import { eventually, startTestService } from '../support/service.ts';

test.each([
  [' 22:00 – 7:00 ', '22:00-07:00'],
  ['10PM to 6.30 a.m.', '22:00-06:30'],
  ['２２-７ america/new_york', '22:00-07:00 America/New_York'],
  ['12am-24:00', /differs/],
  ['10-7', /10am or 10pm/],
  ['22:00-25:00', /such as 22:00-07:00/],
  ['22-7 Mars', /"Mars" is not a time zone/],
])('quiet hours typed as %j', (typed, expected) => {
  const { data, error } = quietHours.safeParse(typed);
  expect(data ?? error.issues[0].message).toMatch(expected);
});

test.each([
  ['22:00-07:00 UTC', '2027-01-04T21:59:59Z', false],
  ['22:00-07:00 UTC', '2027-01-04T22:00:00Z', true],
  ['22:00-07:00 UTC', '2027-01-05T00:00:00Z', true],
  ['22:00-07:00 UTC', '2027-01-05T07:00:00Z', false],
  ['00:00-06:00 UTC', '2027-01-05T00:30:00Z', true],
  ['13:00-14:00 Asia/Kathmandu', '2027-01-05T07:15:00Z', true],
  ['13:00-14:00 Asia/Kathmandu', '2027-01-05T13:30:00Z', false],
  // Summer time starts on the second of these nights.
  ['22:00-07:00 Europe/Berlin', '2027-03-27T05:30:00Z', true],
  ['22:00-07:00 Europe/Berlin', '2027-03-28T05:30:00Z', false],
])('%s at %s', (setting, at, expected) => {
  const clock = { now: () => Date.parse(at), after: () => () => {} };
  const settings = { get: () => ({ quietHours: setting }), onChange() {} };
  expect(createQuietHours(clock, createLifecycle(clock, console), settings).isQuiet()).toBe(expected);
});

test('a night holds notifications, shows a waiting prompt silently, and ends with what still waits', async () => {
  const clock = createTestClock();
  clock.jump(new Date().setUTCHours(23, 0, 0, 0) - clock.now());
  const ana = await startTestService({ clock });
  const events = [];
  ana.service.listen((event) => event.type.startsWith('arrived') && events.push(event));
  await ana.call('settings.set', { quietHours: '22-7 utc' });
  const bo = await ana.contact();
  await bo.send('Still waiting');
  const answered = await bo.send('Answered in the night');
  await ana.call('tasks.answer', { id: answered.id, kind: 'reply', text: 'Done' });
  const asker = ana.asAgent();
  const prompt = await asker('localRequests.open', { question: { message: 'Deploy?' } });
  expect(events).toMatchObject([{ type: 'arrived-quietly', latest: { id: prompt.id } }]);

  clock.advance(8 * HOUR);
  await eventually(() => expect(events.slice(1)).toMatchObject([{ type: 'arrived', count: 2 }]));
});

test('what arrived in the night is announced once after a restart, and its high priority task is the one named', async () => {
  const clock = createTestClock();
  clock.jump(new Date().setUTCHours(23, 0, 0, 0) - clock.now());
  const ana = await startTestService({ clock });
  await ana.call('settings.set', { quietHours: '22-7 utc' });
  await ana.call('rules.add', { match: 'outage', priority: 'high' });
  const bo = await ana.contact();
  for (const text of ['Lunch', 'Outage', 'Dinner']) await bo.send(text);
  const events = [];
  async function restart() {
    await ana.restart();
    ana.service.listen((event) => event.type === 'arrived' && events.push(event));
    clock.advance(MINUTE);
  }

  await restart();
  await ana.stop();
  clock.advance(9 * HOUR);
  await restart();
  await eventually(() => {
    clock.advance(MINUTE);
    expect(events).toMatchObject([{ count: 3, latest: { subject: 'Outage' } }]);
  });
  await restart();
  clock.advance(MINUTE);
  await bo.send('Breakfast');
  await eventually(() =>
    expect(events.slice(1)).toMatchObject([{ count: 1, latest: { subject: 'Breakfast' } }]),
  );
});
