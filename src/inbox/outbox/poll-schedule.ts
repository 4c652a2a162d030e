// Decides an outgoing task's outbox state and next run from the result of its last sync step.
import { HOUR, MINUTE, SECOND } from '../../shared/clock.ts';
import { isTerminal, isTerminalOrInterrupted } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { backoff, withJitter } from '../../shared/backoff.ts';
import { taskBySeq } from '../tasks/rows.ts';
import { alertOwner } from './thread-notes.ts';
import type { Failure } from '../../a2a/client/failure.ts';
import {
  cardOf,
  mayHaveRun,
  nextInOutbox,
  NO_PROBLEM,
  type RemoteRow,
  type Sent,
  type SentRow,
  updateSent,
} from './rows.ts';

const RETRY = { firstMs: 2 * SECOND, longestMs: 15 * MINUTE };
/** About a month of tries at the longest wait. */
const MOST_FAILURES = 3000;
/** Tries allowed for errors that look final but often are not, such as a task that a server has yet to store. */
const TRIES_WHEN_DOUBTFUL = 3;

const clamp = (least: number, value: number, most: number): number => Math.min(Math.max(value, least), most);

function hasSomethingToSend({ store }: TaskCore, { task, row }: Sent): boolean {
  return nextInOutbox(store, task.seq) !== undefined || (row.cancelWanted === 1 && row.remoteTaskId !== null);
}

/** The total rate at which one remote agent is polled, however many tasks it has open. */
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

/** A quiet task is polled less and less often. So is one that awaits input, as the remote agent may end it. */
export function afterSuccess(core: TaskCore, sent: Sent): Partial<SentRow> {
  const now = core.clock.now();
  const { state, updatedAt } = sent.task;
  if (hasSomethingToSend(core, sent)) return { ...NO_PROBLEM, state: 'queued', nextAttemptAt: now };
  if (isTerminal(state) && !sent.row.isPartial)
    return { ...NO_PROBLEM, state: 'settled', nextAttemptAt: null, cancelWanted: 0, key: null };
  const quietMs = now - updatedAt;
  const delay =
    state === 'input-required' && !sent.row.isPartial
      ? clamp(MINUTE, quietMs, 6 * HOUR)
      : Math.max(clamp(SECOND / 2, quietMs / 4, 15 * MINUTE), fairShareMs(core, sent));
  return {
    ...NO_PROBLEM,
    state: isTerminalOrInterrupted(state) ? 'settled' : 'following',
    nextAttemptAt: now + withJitter(delay),
  };
}

/**
 * Stores a key that is known to be the address's, and resumes the open tasks that were stuck without one. A task
 * that was never sent stays stuck, because the owner has very likely just sent it again with the key.
 */
export function adoptKey(
  tx: Transaction,
  { store, clock, ownerEvents }: TaskCore,
  remote: RemoteRow,
  key: string,
): void {
  const { sql } = store;
  tx.sql('UPDATE remotes SET key = ? WHERE id = ?').run(key, remote.id);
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
  if (kind === 'unconfirmed') return 1;
  // An agent behind a tunnel service answers 404 while its machine is off, so keep trying one that has had a card.
  if (kind === 'transient' || (kind === 'no-agent' && cardOf(remote))) return MOST_FAILURES;
  const isDoubtful = kind === 'crashed' || (row.remoteTaskId !== null && kind !== 'key');
  return isDoubtful ? TRIES_WHEN_DOUBTFUL : 1;
}

function keyProblem({ message }: Failure, { remote, row }: Sent): string {
  if (!(row.key ?? remote.key)) return /key/i.test(message) ? message : `${message} It may need a key.`;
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
  if (isTerminal(task.state) && !row.isPartial && !hasSomethingToSend(core, sent))
    return afterSuccess(core, sent);
  // The agent may have moved, so its card is read afresh.
  if (failure.kind === 'no-agent' || failure.kind === 'no-method')
    tx.sql('UPDATE remotes SET cardAt = 0 WHERE id = ?').run(remote.id);
  // The address has a newer key than the one that opened this task, so try that.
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
    return {
      failures,
      problem,
      notBefore,
      nextAttemptAt: Math.max(notBefore, now + backoff(row.failures, RETRY)),
    };
  }
  const what = row.cancelWanted
    ? 'They could not be told of the cancel.'
    : mayHaveRun(core.store, task.seq)
      ? 'This may have run.'
      : hasSomethingToSend(core, sent)
        ? 'Not sent.'
        : 'Intray has stopped checking on this task.';
  alertOwner(tx, core, task, `${what} ${problem}`);
  // With no key left, nothing that the owner could retry would tell them of the cancel.
  if (row.cancelWanted && failure.kind === 'key' && !(row.key ?? remote.key))
    return { ...NO_PROBLEM, state: 'settled', nextAttemptAt: null, cancelWanted: 0 };
  return { state: 'stuck', failures, problem, needsKey: failure.kind === 'key' ? 1 : 0, nextAttemptAt: null };
}
