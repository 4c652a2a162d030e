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
  ['17:00', '2027-01-04T17:00'],
  ['9:00', '2027-01-05T09:00'],
])('the time %j', (typed, expected) =>
  expect(moment('--at', typed, 8, MONDAY_NOON)).toBe(Date.parse(expected)),
);

test.each(['', '5', '01/02/2027', '2027-02-30', 'friday 25:00', 'soon'])('%j is no time', (typed) =>
  expect(() => moment('--at', typed, 8, MONDAY_NOON)).toThrow('--at takes a time such as'),
);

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
