import { expect, test } from 'vitest';
import { moment } from '../../src/cli/moment.ts';
import { cliJson, runCli } from '../support/cli.ts';
import { startTestService } from '../support/service.ts';

const MONDAY_NOON = new Date('2027-01-04T12:00');

test.each([
  ['in 3 Hours', '2027-01-04T15:00'],
  [' 2027-08-16 ', '2027-08-16T08:00'],
  ['2027-08-16T14:30:00', '2027-08-16T14:30'],
  ['2027-08-16 14:30+02:00', '2027-08-16T12:30Z'],
  ['Monday', '2027-01-11T08:00'],
  ['thu at 5pm', '2027-01-07T17:00'],
  ['tomorrow 9', '2027-01-05T09:00'],
  ['next Friday', '2027-01-15T08:00'],
  ['this fri, noon', '2027-01-08T12:00'],
  ['next week', '2027-01-11T08:00'],
  ['in a week', '2027-01-11T12:00'],
  ['2 months', '2027-03-04T12:00'],
  ['Aug 16', '2027-08-16T08:00'],
  ['Aug. 16th, 2028 at 2 pm', '2028-08-16T14:00'],
  ['on 16 August 2027', '2027-08-16T08:00'],
  ['16 aug 9', '2027-08-16T09:00'],
  ['3 Jan', '2028-01-03T08:00'],
  ['4 Jan 18:00', '2027-01-04T18:00'],
  ['16.08.2027', '2027-08-16T08:00'],
  ['8/16/2027 9:30', '2027-08-16T09:30'],
  ['2027/8/16', '2027-08-16T08:00'],
  ['17:00', '2027-01-04T17:00'],
  ['9:00', '2027-01-05T09:00'],
])('the time %j', (typed, expected) =>
  expect(moment('--at', typed, 8, MONDAY_NOON)).toBe(Date.parse(expected)),
);

test.each([
  '',
  '5',
  '01/02/2027',
  '2027-02-30',
  'friday 25:00',
  'soon',
  '30 Feb',
  'August',
  '16 Mars',
  '16.8.27',
  '2027-08',
])('%j is no time', (typed) =>
  expect(() => moment('--at', typed, 8, MONDAY_NOON)).toThrow('--at takes a time such as'),
);

test('a date that reads two ways is refused with its cause', () =>
  expect(() => moment('--at', '1/2/2027', 8, MONDAY_NOON)).toThrow('Write the year first'));

test('away, reply to many, undo and remind', async () => {
  const { home, contact, call, clock } = await startTestService();
  const bo = await contact();
  const first = await cliJson(home, 'away', '--until', '2w', '--text', 'Hiking', '--strangers');
  const { note } = await cliJson(home, 'away', '--until', '3w');
  expect(note).toMatchObject({ text: 'Hiking', isPublic: true });
  expect(note.until).toBeGreaterThan(first.note.until);
  expect((await cliJson(home, 'away', '--text', 'In hospital')).note).toMatchObject({
    until: note.until,
    isPublic: false,
  });
  expect((await runCli(home, ['away', 'OFF'])).stdout).toBe('You are not away.\n');

  const [one, two, changed] = await Promise.all(
    ['Open?', 'Open today?', 'Shut?'].map(async (text) => (await bo.send(text)).id),
  );
  await bo.send('On Sunday', { taskId: changed });
  clock.freeze();
  const { stdout } = await runCli(home, [
    'reply',
    one,
    `${two}@1`,
    `${changed}@1`,
    '--text',
    'Yes',
    '--undoable',
  ]);
  expect(stdout).toMatch(
    new RegExp(`Replied to 2 tasks[^]*${changed} +It has changed since you saw it. +Shut\\?`),
  );
  expect(await cliJson(home, 'undo', stdout.match(/intray undo (\S+)/)[1])).toEqual({ ids: [one, two] });

  await call('tasks.answer', { id: one, kind: 'ask', text: 'Which shop?' });
  const { at } = await cliJson(home, 'remind', one, '--at', 'tomorrow');
  expect(await cliJson(home, 'reminders')).toMatchObject([{ id: one, reminder: { at, isDue: false } }]);
});
