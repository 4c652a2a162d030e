// Stores each agent's responder settings, and decides whether a responder may send without review.
import type { Responder } from '../../contract/responders.ts';
import { contactById } from '../directory/contacts.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Store, Transaction } from '../../sqlite/store.ts';
import { type TaskRow, wasFlagged } from '../tasks/rows.ts';
import { allowanceOf } from '../tasks/turns.ts';
import { earlierTasks } from './run-input.ts';
import { awaitsDecision } from '../tasks/rights.ts';

/** Cached in memory, since intake reads it for every message. `Responder.agent` is the agent's id here, not its slug. */
export interface Responders {
  get(agentId: string): Responder | undefined;
  all(): Responder[];
  /** Null removes the responder. */
  set(tx: Transaction, agentId: string, responder: Responder | null): void;
}

export function createResponders({ store, ownerEvents }: TaskCore): Responders {
  const { sql } = store;
  const byAgent = new Map(
    sql<[string, string]>('SELECT agentId, settings FROM responders')
      .raw()
      .all()
      .map(([agentId, json]) => [agentId, JSON.parse(json) as Responder]),
  );
  return {
    get: (agentId) => byAgent.get(agentId),
    all: () => [...byAgent.values()],
    set(tx, agentId, responder) {
      if (responder)
        tx.sql('INSERT OR REPLACE INTO responders (agentId, settings) VALUES (?, ?)').run(
          agentId,
          JSON.stringify(responder),
        );
      else tx.sql('DELETE FROM responders WHERE agentId = ?').run(agentId);
      tx.afterCommit(() => {
        if (responder) byAgent.set(agentId, responder);
        else byAgent.delete(agentId);
        ownerEvents.changed('responders');
      });
    },
  };
}

/** Whether this responder may answer the task without the owner. */
export function maySend(store: Store, { program, send, sendTo }: Responder, task: TaskRow): boolean {
  const allowance = allowanceOf(store, task);
  const isAllowed =
    allowance === null
      ? send && sendTo?.includes(task.contactId) !== false
      : allowance > 0 && program.kind !== 'codex';
  if (!isAllowed || task.bucket !== 'waiting') return false;
  const { kind, trust } = contactById(store, task.contactId);
  if (kind === 'anonymous' || trust === 'blocked' || awaitsDecision(store, task)) return false;
  // A flagged message that the owner approved can still steer the responder, in this task and the thread's later ones.
  return ![task, ...earlierTasks(store, task)].some((each) => wasFlagged(store, each));
}
