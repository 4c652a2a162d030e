// Lets an MCP host wait for a free task: one that needs an answer and has no draft, lease or run.
import type { Actor } from '../../contract/api.ts';
import { createWaiters, shuttingDown } from '../core/waiters.ts';
import { readableAgentIds } from '../tasks/rights.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { byChangeOrder, EARLIEST, type Stamp } from '../tasks/set-backs.ts';
import { IS_STALE } from './drafts.ts';
import type { TaskListener } from '../tasks/changes.ts';

export interface Wait {
  actor: Actor;
  agentId: string | undefined;
  signal: AbortSignal | undefined;
}

export interface FreeTasks {
  taskListener: TaskListener;
  /** The free task that has waited longest. */
  next(wait: Wait): TaskRow | undefined;
  /** Resolves to true once `next` has a task, or to false at the deadline or on abort. */
  until(wait: Wait, deadline: number): Promise<boolean>;
  /** Call this when the task's lease or run changes, which task listeners do not hear of. */
  recheck(taskSeq: number): void;
}

/** Unlike the rest of `IS_FREE`, this becomes true only when the task changes, which `draftedUpTo` relies on. */
const IS_UNDRAFTED = `bucket = 'waiting' AND direction = 'incoming' AND NOT flagged
  AND NOT EXISTS (SELECT 1 FROM drafts WHERE taskSeq = tasks.seq AND NOT ${IS_STALE})`;

// A task with a queued run is not free, unless responders are paused.
const IS_FREE = `${IS_UNDRAFTED}
  AND +contactId NOT IN (SELECT value FROM json_each(:stuck))
  AND NOT EXISTS (SELECT 1 FROM claims WHERE taskSeq = tasks.seq AND until > :now)
  AND NOT EXISTS (SELECT 1 FROM ownerQuestions CROSS JOIN tasks AS request ON request.seq = requestSeq
    WHERE taskSeq = tasks.seq AND request.bucket = 'waiting')
  AND NOT EXISTS (SELECT 1 FROM pendingAnswers WHERE taskSeq = tasks.seq)
  AND NOT EXISTS (SELECT 1 FROM awaitingRules WHERE taskSeq = tasks.seq)
  AND (:paused OR NOT EXISTS (SELECT 1 FROM runs WHERE taskSeq = tasks.seq AND state IN ('queued', 'running')))`;

export function createFreeTasks({ store, clock, settings, directory, lifecycle, gate }: TaskCore): FreeTasks {
  const { sql } = store;
  const waiters = createWaiters(lifecycle);
  /** For each agent, every task that changed before this has a draft, so no search reads those again. */
  const draftedUpTo = new Map<string, Stamp>();
  const freeParams = (): object => ({
    now: clock.now(),
    paused: Number(settings.get().respondersPaused),
    stuck: JSON.stringify(gate.stuckContactIds()),
  });

  const agentIdsOf = ({ actor, agentId }: Wait): string[] =>
    readableAgentIds(store, actor).filter((id) => id === (agentId ?? id));

  function oldest(where: string, agentId: string): TaskRow | undefined {
    const { setBacks, updatedAt } = draftedUpTo.get(agentId) ?? EARLIEST;
    return sql<TaskRow>(
      `SELECT * FROM tasks WHERE agentId = :agentId AND (setBacks, updatedAt) >= (:setBacks, :updatedAt) AND ${where}
       ORDER BY setBacks, updatedAt, seq LIMIT 1`,
    ).get({ agentId, setBacks, updatedAt, ...freeParams() });
  }

  function next(wait: Wait): TaskRow | undefined {
    if (!gate.mayAct()) return undefined;
    return agentIdsOf(wait)
      .flatMap((id) => oldest(IS_FREE, id) ?? [])
      .toSorted(byChangeOrder)[0];
  }

  /** Checks only this task, so that in a busy inbox the waiters do not all search again on each change. */
  function recheck(seq: number): void {
    if (waiters.isEmpty()) return;
    const row = sql<{ free: number; until: number | null }>(
      `SELECT ${IS_FREE} AS free, (SELECT until FROM claims WHERE taskSeq = :seq) AS until FROM tasks WHERE seq = :seq`,
    ).get({ seq, ...freeParams() });
    // Waiters set their timers by the first lease to end, so a new lease wakes them too.
    if (row?.free || row?.until) waiters.wakeAll();
  }

  function sleep(deadline: number, signal: AbortSignal | undefined): Promise<void> {
    const leaseEnds = sql<number | null>('SELECT min(until) FROM claims WHERE until > ?')
      .pluck()
      .get(clock.now());
    const ms = Math.min(deadline, leaseEnds ?? Infinity) - clock.now();
    return waiters.wait(signal, (wake) => clock.after(ms, wake));
  }

  settings.onChange(waiters.wakeAll);
  directory.onChange(waiters.wakeAll);
  lifecycle.onWake(waiters.wakeAll);
  gate.onChange(waiters.wakeAll);

  return {
    taskListener: {
      afterCommit({ task }) {
        if (task.bucket !== 'waiting') return;
        if (byChangeOrder(task, draftedUpTo.get(task.agentId) ?? EARLIEST) < 0)
          draftedUpTo.set(task.agentId, task);
        recheck(task.seq);
      },
    },
    next,
    recheck,
    async until(wait, deadline) {
      while (!wait.signal?.aborted) {
        if (waiters.isStopping()) throw shuttingDown();
        for (const id of agentIdsOf(wait))
          draftedUpTo.set(id, oldest(IS_UNDRAFTED, id) ?? { setBacks: Infinity, updatedAt: 0 });
        if (next(wait)) return true;
        if (clock.now() >= deadline) break;
        await sleep(deadline, wait.signal);
      }
      return false;
    },
  };
}
