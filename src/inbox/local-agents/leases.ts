// A lease keeps other local agents off a task for a time. It never restricts the owner.
// The MCP tools, the procedures and the SQL table call it a claim.
import type { Actor } from '../../contract/api.ts';
import type { Assistance } from '../../contract/drafts.ts';
import { IntrayError } from '../../shared/errors.ts';
import { SECOND } from '../../shared/clock.ts';
import { isTerminalOrInterrupted } from '../../a2a/model/a2a-types.ts';
import type { Transaction } from '../../sqlite/store.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { isBeingAnswered } from '../tasks/pending-answers.ts';
import type { TaskListener } from '../tasks/changes.ts';

/** Throws if another local agent holds a lease on the task, or a responder or the owner is answering it. */
export type CheckLease = (actor: Actor, task: TaskRow) => void;

export interface Leases {
  taskListener: TaskListener;
  get(task: TaskRow): Assistance['claim'];
  check: CheckLease;
  /** Returns the time at which the lease ends. A lease of 0 seconds releases the task. */
  take(tx: Transaction, actor: Actor, task: TaskRow, seconds: number): number;
}

const holderOf = (actor: Actor): { name: string; session: string } =>
  actor.kind === 'agent' ? actor : { name: 'owner', session: '' };

export function createLeases({ store, clock, ownerEvents }: TaskCore): Leases {
  const { sql } = store;
  const release = (tx: Transaction, task: TaskRow): void =>
    void tx.sql('DELETE FROM claims WHERE taskSeq = ?').run(task.seq);
  const leaseOn = (task: TaskRow): { name: string; session: string; until: number } | undefined =>
    sql<{ name: string; session: string; until: number }>(
      'SELECT name, session, until FROM claims WHERE taskSeq = ? AND until > ?',
    ).get(task.seq, clock.now());

  return {
    taskListener: {
      inTransaction(tx, { before, task }) {
        if (before && before.state !== task.state && isTerminalOrInterrupted(task.state)) release(tx, task);
      },
    },
    get(task) {
      const lease = leaseOn(task);
      return lease ? { by: lease.name, until: lease.until } : null;
    },
    check(actor, task) {
      const { name, session } = holderOf(actor);
      const lease = leaseOn(task);
      if (lease && (lease.name !== name || lease.session !== session)) {
        const retryAfterSeconds = Math.ceil((lease.until - clock.now()) / SECOND);
        throw new IntrayError(
          'conflict',
          `Another agent (${lease.name}) has claimed task ${task.id} for ${retryAfterSeconds} more seconds. Leave it to them.`,
          { retryAfterSeconds },
        );
      }
      if (sql(`SELECT 1 FROM runs WHERE taskSeq = ? AND state = 'running'`).get(task.seq))
        throw new IntrayError(
          'conflict',
          `This inbox's responder is working on task ${task.id}. Leave it to them.`,
        );
      if (isBeingAnswered(store, task))
        throw new IntrayError('conflict', `The owner is answering task ${task.id}.`);
    },
    take(tx, actor, task, seconds) {
      const { name, session } = holderOf(actor);
      const until = clock.now() + seconds * SECOND;
      if (seconds === 0) release(tx, task);
      else
        tx.sql('INSERT OR REPLACE INTO claims (taskSeq, name, session, until) VALUES (?, ?, ?, ?)').run(
          task.seq,
          name,
          session,
          until,
        );
      tx.afterCommit(() => ownerEvents.changed('tasks', task.id));
      return until;
    },
  };
}
