import { expect, test } from 'vitest';
import { createUndo } from '../../src/inbox/core/undo.ts';
import { MINUTE } from '../../src/shared/clock.ts';
import { createTestClock } from '../support/clock.ts';

const step = (isPossible = () => true) => ({ taskId: 'task', isPossible, reverse() {} });
const tx = { afterCommit: (run) => run() };

test('an action is undone once, and only while that is possible', () => {
  const undo = createUndo(createTestClock());
  undo.add('snooze', step());
  undo.add(
    'reply',
    step(() => false),
  );
  expect(() => undo.apply(tx, 'reply')).toThrow(/too late/);
  expect(undo.apply(tx, 'snooze')).toEqual(['task']);
  expect(() => undo.apply(tx, 'snooze')).toThrow(/too late/);
});

test('old actions are dropped, but a burst does not drop a recent one', () => {
  const clock = createTestClock();
  const undo = createUndo(clock);
  undo.add('old', step());
  clock.advance(2 * MINUTE);
  undo.add('recent', step());
  for (let count = 0; count < 100; count++) undo.add(`mark ${count}`, step());
  expect(() => undo.apply(tx, 'old')).toThrow(/too late/);
  expect(undo.apply(tx, 'recent')).toEqual(['task']);
});
