import type { Actor } from '../../contract/api.ts';
import { IntrayError } from '../../shared/errors.ts';
import { readableAgentIds } from '../tasks/rights.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import type { TaskRow } from '../tasks/rows.ts';
import { IS_STALE } from './drafts.ts';
import type { TaskListener } from '../tasks/changes.ts';

export interface Wait {
  actor: Actor;
  agentId: string | undefined;
  signal: AbortSignal | undefined;
}

export interface Waiting {
  taskListener: TaskListener;
  /** The task that has waited longest with nobody at work on it. */
  next(wait: Wait): TaskRow | undefined;
  /** Settles once `next` has a task, or with false when there is no more to wait for. */
  until(wait: Wait, deadline: number): Promise<boolean>;
  /** Something other than a change to the task may have freed it. */
  recheck(taskSeq: number): void;
}

/** Unlike the rest of `IS_FREE`, this turns true only through a change to the task. */
const IS_UNDRAFTED = `bucket = 'waiting' AND NOT flagged
  AND NOT EXISTS (SELECT 1 FROM drafts WHERE taskSeq = tasks.seq AND NOT ${IS_STALE})`;

// A queued run has the task in hand, unless responders are paused.
const IS_FREE = `${IS_UNDRAFTED}
  AND NOT EXISTS (SELECT 1 FROM claims WHERE taskSeq = tasks.seq AND until > :now)
  AND NOT EXISTS (SELECT 1 FROM pendingAnswers WHERE taskSeq = tasks.seq)
  AND (:paused OR NOT EXISTS (SELECT 1 FROM runs WHERE taskSeq = tasks.seq AND state IN ('queued', 'running')))`;

export function createWaiting({ store, clock, settings, directory, lifecycle }: TaskCore): Waiting {
  const { sql } = store;
  const sleepers = new Set<() => void>();
  /** For each agent, every task that changed before this time has a draft, so no search reads those again. */
  const draftedUpTo = new Map<string, number>();
  let isStopping = false;
  const moment = (): object => ({ now: clock.now(), paused: Number(settings.get().respondersPaused) });

  const agentIdsOf = ({ actor, agentId }: Wait): string[] =>
    readableAgentIds(store, actor).filter((id) => id === (agentId ?? id));

  function oldest(where: string, agentId: string): TaskRow | undefined {
    return sql<TaskRow>(
      `SELECT * FROM tasks WHERE agentId = :agentId AND updatedAt >= :from AND ${where} ORDER BY updatedAt, seq LIMIT 1`,
    ).get({ agentId, from: draftedUpTo.get(agentId) ?? 0, ...moment() });
  }

  function next(wait: Wait): TaskRow | undefined {
    return agentIdsOf(wait)
      .flatMap((id) => oldest(IS_FREE, id) ?? [])
      .toSorted((a, b) => a.updatedAt - b.updatedAt)[0];
  }

  function wakeAll(): void {
    for (const wake of sleepers) wake();
  }

  /** Looks at the one task, so that a busy inbox does not have every sleeper search it again and again. */
  function recheck(seq: number): void {
    if (sleepers.size === 0) return;
    const row = sql<{ free: number; until: number | null }>(
      `SELECT ${IS_FREE} AS free, (SELECT until FROM claims WHERE taskSeq = :seq) AS until FROM tasks WHERE seq = :seq`,
    ).get({ seq, ...moment() });
    // Sleepers set their timers by the first claim to end, so a new claim wakes them too.
    if (row?.free || row?.until) wakeAll();
  }

  function sleep(deadline: number, signal: AbortSignal | undefined): Promise<void> {
    const claimEnds = sql<number | null>('SELECT min(until) FROM claims WHERE until > ?')
      .pluck()
      .get(clock.now());
    return new Promise((resolve) => {
      const cancelTimer = clock.after(Math.min(deadline, claimEnds ?? Infinity) - clock.now(), wake);
      function wake(): void {
        cancelTimer();
        sleepers.delete(wake);
        signal?.removeEventListener('abort', wake);
        resolve();
      }
      sleepers.add(wake);
      signal?.addEventListener('abort', wake);
    });
  }

  settings.onChange(wakeAll);
  directory.onChange(wakeAll);
  lifecycle.onWake(wakeAll);
  lifecycle.onStop(() => {
    isStopping = true;
    wakeAll();
  });

  return {
    taskListener: {
      afterCommit({ task }) {
        if (task.bucket !== 'waiting') return;
        if (task.updatedAt < (draftedUpTo.get(task.agentId) ?? 0))
          draftedUpTo.set(task.agentId, task.updatedAt);
        recheck(task.seq);
      },
    },
    next,
    recheck,
    async until(wait, deadline) {
      while (!wait.signal?.aborted) {
        if (isStopping)
          throw new IntrayError('unavailable', 'Intray is shutting down.', { retryAfterSeconds: 5 });
        for (const id of agentIdsOf(wait))
          draftedUpTo.set(id, oldest(IS_UNDRAFTED, id)?.updatedAt ?? Infinity);
        if (next(wait)) return true;
        if (clock.now() >= deadline) break;
        await sleep(deadline, wait.signal);
      }
      return false;
    },
  };
}
