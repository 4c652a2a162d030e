import type { Responder } from '../../contract/responders.ts';
import { contactById } from '../directory/contacts.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { Store, Transaction } from '../../sqlite/store.ts';
import { type TaskRow, wasFlagged } from '../tasks/rows.ts';
import { earlierTasks } from './run-input.ts';

/** Each agent's responder, whose `agent` is here the agent's id. Held in memory, since every message asks. */
export interface Responders {
  of(agentId: string): Responder | undefined;
  all(): Responder[];
  /** From inside `store.write`; null removes it. */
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
    of: (agentId) => byAgent.get(agentId),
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
export function maySend(store: Store, { send, sendTo }: Responder, task: TaskRow): boolean {
  if (!send || task.bucket !== 'waiting' || sendTo?.includes(task.contactId) === false) return false;
  const { kind, trust } = contactById(store, task.contactId);
  if (kind === 'anonymous' || trust === 'blocked') return false;
  // Releasing a flagged message lets the responder read it, in this run and in its thread's later ones.
  return ![task, ...earlierTasks(store, task)].some((each) => wasFlagged(store, each));
}
