import { expect, test } from 'vitest';
import { A2A_STATES, type TaskState } from '../../src/a2a/model/a2a-types.ts';
import { nextState, type TaskEvent } from '../../src/a2a/model/transitions.ts';

const OPEN: TaskState[] = ['submitted', 'working', 'input-required', 'auth-required'];
const TERMINAL: TaskState[] = ['completed', 'failed', 'canceled', 'rejected'];
const always = (state: string) => OPEN.map(() => state);

/** Each event, and the state after it for each of `OPEN`. */
const TABLE: [TaskEvent, string[]][] = [
  ['follow-up', ['submitted', 'working', 'submitted', 'submitted']],
  ['screened-follow-up', always('submitted')],
  ['cancel', always('canceled')],
  ['reply', always('completed')],
  ['ask', always('input-required')],
  ['update', always('working')],
  ['decline', always('rejected')],
  ...Object.keys(A2A_STATES).map((reported): any => [{ reported }, always(reported)]),
];

test.each(TABLE)('%j takes open tasks to %j, and changes no terminal task', (event, after) => {
  expect(OPEN.map((state) => nextState(state, event))).toEqual(after);
  expect(TERMINAL.map((state) => nextState(state, event))).toEqual(TERMINAL);
});
