// When a sent task has its next turn, given how the last one went. All of this runs inside `store.write`.
import { HOUR, MINUTE, SECOND } from '../../shared/clock.ts';
import { isTerminal, isTerminalOrInterrupted } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { withJitter } from '../../shared/backoff.ts';
import { taskBySeq } from '../tasks/rows.ts';
import { alertOwner } from './merge-remote-task.ts';
import type { Failure } from '../../a2a/client/failure.ts';
import { cardOf, nextInOutbox, NO_PROBLEM, type Sent, type SentRow, updateSent } from './rows.ts';

const RETRY = { firstMs: 2 * SECOND, longestMs: 15 * MINUTE };
/** About a month of tries at the longest wait. */
const MOST_FAILURES = 3000;
/** For answers that look final but often are not, such as a task that a server has yet to store. */
const BENEFIT_OF_THE_DOUBT = 3;

const between = (least: number, value: number, most: number): number =>
  Math.min(Math.max(value, least), most);

function hasSomethingToSay({ store }: TaskCore, { task, row }: Sent): boolean {
  return nextInOutbox(store, task.seq) !== undefined || (row.cancelWanted === 1 && row.remoteTaskId !== null);
}

/** However many tasks an agent has open, it is polled for them about this often in all. */
const POLLS_A_SECOND = 4;

function fairShareMs({ store }: TaskCore, { task }: Sent): number {
  const open = store
    .sql<number>(
      `SELECT total(tasks) FROM taskCounts WHERE contactId = ? AND state IN ('submitted', 'working')`,
    )
    .pluck()
    .get(task.contactId);
  return Math.min(((open ?? 0) / POLLS_A_SECOND) * SECOND, 6 * HOUR);
}

/** The longer a task has been quiet, the less often it is asked about. A question is watched too: it may be withdrawn. */
export function afterSuccess(core: TaskCore, sent: Sent): Partial<SentRow> {
  const now = core.clock.now();
  const { state, updatedAt } = sent.task;
  if (hasSomethingToSay(core, sent)) return { ...NO_PROBLEM, state: 'queued', nextAttemptAt: now };
  if (isTerminal(state))
    return { ...NO_PROBLEM, state: 'settled', nextAttemptAt: null, cancelWanted: 0, key: null };
  const quietMs = now - updatedAt;
  const delay =
    state === 'input-required'
      ? between(MINUTE, quietMs, 6 * HOUR)
      : Math.max(between(SECOND / 2, quietMs / 4, 15 * MINUTE), fairShareMs(core, sent));
  return {
    ...NO_PROBLEM,
    state: isTerminalOrInterrupted(state) ? 'settled' : 'following',
    nextAttemptAt: now + withJitter(delay),
  };
}

/**
 * The address takes a new key that has worked, and its open tasks that were stuck for want of one go on. One that
 * never went stays stuck: its owner has very likely just sent it again, with the key.
 */
export function adoptKey(
  tx: Transaction,
  { store, clock, ownerEvents }: TaskCore,
  { task, remote }: Sent,
  key: string,
): void {
  const { sql } = store;
  tx.sql('UPDATE remotes SET key = ? WHERE id = ?').run(key, remote.id);
  updateSent(tx, task.seq, { isKeyNew: 0 });
  const keyless = sql<SentRow>(`SELECT * FROM sentTasks WHERE remoteId = ? AND state = 'stuck' AND needsKey`);
  for (const { taskSeq, remoteTaskId } of keyless.all(remote.id)) {
    updateSent(tx, taskSeq, { key: null, isKeyNew: 0, needsKey: 0 });
    if (remoteTaskId !== null)
      updateSent(tx, taskSeq, { ...NO_PROBLEM, state: 'queued', nextAttemptAt: clock.now() });
    const taskId = taskBySeq(store, taskSeq)?.id;
    tx.afterCommit(() => ownerEvents.changed('tasks', taskId));
  }
}

function triesAllowed({ kind }: Failure, { remote, row }: Sent): number {
  // A tunnel whose laptop is shut answers 404, so an agent that was once there is waited for.
  if (kind === 'transient' || (kind === 'no-agent' && cardOf(remote))) return MOST_FAILURES;
  const isDoubtful = kind === 'crashed' || (row.remoteTaskId !== null && kind !== 'key');
  return isDoubtful ? BENEFIT_OF_THE_DOUBT : 1;
}

function keyProblem({ message }: Failure, { remote, row }: Sent): string {
  if ((row.key ?? remote.key) === null)
    return /key/i.test(message) ? message : `${message} It may need a key.`;
  const { origin } = new URL(cardOf(remote)?.endpoint.url ?? remote.address);
  return origin === new URL(remote.address).origin
    ? message
    : `${message} Its card sends callers to ${origin}, and your key goes only to the address that you gave. If you trust it, write to ${cardOf(remote)?.endpoint.url}.`;
}

export function afterFailure(
  tx: Transaction,
  core: TaskCore,
  sent: Sent,
  failure: Failure,
): Partial<SentRow> {
  const now = core.clock.now();
  const { task, row, remote } = sent;
  if (isTerminal(task.state) && !hasSomethingToSay(core, sent)) return afterSuccess(core, sent);
  // The agent may have moved, so its card is read afresh.
  if (failure.kind === 'no-agent' || failure.kind === 'no-method')
    tx.sql('UPDATE remotes SET cardAt = 0 WHERE id = ?').run(remote.id);
  // The key that opened the task has been replaced since.
  if (
    failure.kind === 'key' &&
    !row.isKeyNew &&
    row.remoteTaskId !== null &&
    remote.key !== null &&
    (row.key ?? remote.key) !== remote.key
  )
    return { key: null, nextAttemptAt: now };

  const failures = row.failures + 1;
  const problem = failure.kind === 'key' ? keyProblem(failure, sent) : failure.message;
  if (failures < triesAllowed(failure, sent)) {
    const notBefore = failure.retryAfterMs === undefined ? 0 : now + failure.retryAfterMs;
    const backOff = withJitter(Math.min(RETRY.firstMs * 2 ** row.failures, RETRY.longestMs));
    return { failures, problem, notBefore, nextAttemptAt: Math.max(notBefore, now + backOff) };
  }
  const what = row.cancelWanted
    ? 'They could not be told of the cancel.'
    : hasSomethingToSay(core, sent)
      ? 'Not sent.'
      : 'Intray has stopped checking on this task.';
  alertOwner(tx, core, task, `${what} ${problem}`);
  return { state: 'stuck', failures, problem, needsKey: failure.kind === 'key' ? 1 : 0, nextAttemptAt: null };
}
