import { expect, test } from 'vitest';
import { createUndo } from '../../src/inbox/core/undo.ts';
import { MINUTE } from '../../src/shared/clock.ts';
import { createTestClock } from '../support/clock.ts';

const step = (isPossible = () => true) => ({ taskId: 'task', isPossible, reverse() {} });
const tx = { afterCommit: (run) => run() };

test('the latest action is the newest that can still be undone', () => {
  const undo = createUndo(createTestClock());
  let isPending = true;
  undo.add('snooze', step());
  undo.add(
    'reply',
    step(() => isPending),
  );
  expect(undo.latest()).toBe('reply');
  isPending = false;
  expect(undo.latest()).toBe('snooze');
  expect(undo.apply(tx, 'snooze')).toEqual(['task']);
  expect(undo.latest()).toBeUndefined();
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
