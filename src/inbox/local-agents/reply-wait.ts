// Lets an MCP host wait until a task is finished or it is the host's turn again.
import { isTerminal, isTerminalOrInterrupted } from '../../a2a/model/a2a-types.ts';
import type { Actor } from '../../contract/api.ts';
import type { ReplyStatus } from '../../contract/conversations.ts';
import { SECOND } from '../../shared/clock.ts';
import { createWaiters, shuttingDown } from '../core/waiters.ts';
import { grantOn, requireRight } from '../tasks/rights.ts';
import { lastSpeaker, requireTask, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { readSummary } from '../tasks/views.ts';
import type { Drafts } from './drafts.ts';

interface Wait {
  actor: Actor;
  seconds: number;
  signal: AbortSignal | undefined;
}

const UNSETTLED = new Set<ReplyStatus>(['waiting', 'review', 'flagged']);

export function createReplyWait(
  { store, clock, ownerEvents, lifecycle, gate }: TaskCore,
  drafts: Drafts,
): (id: string, wait: Wait) => Promise<ReplyStatus> {
  const waiters = createWaiters(lifecycle);
  gate.onChange(waiters.wakeAll);

  function wasDraftDiscarded({ seq }: TaskRow): boolean {
    const discarded = store.sql(
      `SELECT 1 FROM drafts WHERE taskSeq = :seq AND shown IS NULL
         AND NOT EXISTS (SELECT 1 FROM entries WHERE taskSeq = :seq AND seq > seenEntry AND side <> 'note')`,
    );
    return discarded.get({ seq }) !== undefined;
  }

  function statusOf(id: string, actor: Actor): ReplyStatus {
    const task = requireTask(store, id);
    const isOutgoing = task.direction === 'outgoing';
    // The agent is told that a reply was flagged, and nothing of what it says.
    if (isOutgoing && task.flagged && grantOn(store, task.agentId) !== 'none') return 'flagged';
    if (actor.kind === 'agent') requireRight(store, task, 'read');
    if (isTerminal(task.state)) return 'finished';
    const { outbox, sending } = readSummary(store, task);
    if (outbox === 'review' || sending || drafts.get(task)?.stale === false) return 'review';
    if (outbox === 'stuck') return 'stuck';
    if (wasDraftDiscarded(task)) return 'discarded';
    const isOurTurn = isOutgoing
      ? isTerminalOrInterrupted(task.state)
      : lastSpeaker(store, task) === 'them' && gate.mayAct(task.contactId);
    return isOurTurn ? 'your-turn' : 'waiting';
  }

  function untilChange(id: string, ms: number, signal: AbortSignal | undefined): Promise<void> {
    return waiters.wait(
      signal,
      (wake) => clock.after(ms, wake),
      (wake) =>
        ownerEvents.listen((event) => {
          if (event.type === 'changed' && (event.taskIds?.includes(id) ?? true)) wake();
        }),
    );
  }

  return async (id, { actor, seconds, signal }) => {
    const deadline = clock.now() + seconds * SECOND;
    for (;;) {
      if (waiters.isStopping()) throw shuttingDown();
      const status = statusOf(id, actor);
      if (!UNSETTLED.has(status) || signal?.aborted || clock.now() >= deadline) return status;
      await untilChange(id.toLowerCase(), deadline - clock.now(), signal);
    }
  };
}
