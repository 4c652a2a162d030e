import { z } from 'zod';
import { byId, id, nothing, procedure, waitSeconds } from './procedure.ts';
import { content, seenEntry, type TaskSummary } from './tasks.ts';

export const TURN_LIMITS = {
  allowance: 20,
  /** Under the `send` grant, until the owner takes part: answers in one thread, and messages to one address. */
  inThread: 20,
  toAddress: 50,
} as const;

/** How many more messages local agents may send in a thread without review. */
export const turns = z
  .int()
  .min(0)
  .max(TURN_LIMITS.allowance, `allow ${TURN_LIMITS.allowance} turns at most`);

/**
 * Where a task stands for a local agent that waits on it. A wait goes on through the first three.
 * - `review`: its message waits for the owner. `discarded`: the owner threw that message away.
 * - `flagged`: screening holds what came back. `stuck`: the outbox needs the owner.
 */
export type ReplyStatus = 'waiting' | 'review' | 'flagged' | 'your-turn' | 'finished' | 'discarded' | 'stuck';

/** A caller of one of the owner's agents, or with an `address`, a remote agent that the owner has written to. */
export interface KnownContact {
  name: string;
  agent: string;
  address: string | null;
}

export const conversationProcedures = {
  /** Sets the allowance of the task's thread. 0 stops it. */
  'conversations.allow': procedure('owner', byId.extend({ turns })).returns(),
  /** Sends a follow-up in an outgoing task, or saves it as the task's draft if it needs review. */
  'conversations.followUp': procedure('draft', content.extend({ id, seenEntry })).returns<{
    isSent: boolean;
  }>(),
  /** Without the `send` grant, only an outgoing task that a local agent began. */
  'conversations.cancel': procedure('draft', byId).returns<TaskSummary>(),
  'conversations.wait': procedure('scoped', byId.extend({ seconds: waitSeconds })).returns<ReplyStatus>(),
  'conversations.contacts': procedure('scoped', nothing).returns<KnownContact[]>(),
};
