import { z } from 'zod';
import { LIMITS } from '../shared/limits.ts';
import { turns } from './conversations.ts';
import { byId, id, nothing, procedure } from './procedure.ts';
import { content, seen, type OutboxState, type TaskSummary } from './tasks.ts';

export interface RemoteCard {
  /** The address as Intray understood it. */
  address: string;
  name: string;
  description: string;
  provider: string | null;
  skills: { name: string; description: string }[];
  needsKey: boolean;
  /** A key is stored for it, or came with the pasted key block. */
  hasKey: boolean;
}

export interface OutboundStatus {
  address: string;
  state: OutboxState;
  /** The id that the other agent gave the task. */
  remoteTaskId: string | null;
  /** Why the last try failed. */
  problem: string | null;
  /** The task is stuck until it has a valid key, which `outbound.retry` accepts. */
  needsKey: boolean;
  /** The task is stuck on a message that the agent may have acted on. `outbound.retry` sends it again, or skips it. */
  mayHaveRun: boolean;
  nextAttemptAt: number | null;
  /** It is due to be sent or checked, and the outbox is paused. */
  isPaused: boolean;
}

/** A remote agent that the owner has sent a task to. */
export interface Remote {
  id: string;
  address: string;
  name: string;
  hasKey: boolean;
  /** The contact whose address it is, and whose name it then has. */
  contactId: string | null;
  /** Tasks sent there that are not finished. */
  openTasks: number;
}

const key = z.string().trim().max(8192).optional();

/** Without one, the first line of the text is the subject. */
const subject = z.string().trim().max(LIMITS.subjectCharacters).optional();

/** A contact's name or id, an address, a card's URL or a whole key block, as pasted. */
export const target = z.object({ address: z.string().trim().min(1).max(20_000), key });

export const outboundProcedures = {
  'outbound.card': procedure('owner', target).returns<RemoteCard>(),
  /** Most recently used first. */
  'outbound.remotes': procedure('owner', nothing).returns<Remote[]>(),
  /** The remote agent at an address, as pasted. */
  'outbound.remote': procedure('owner', target.pick({ address: true })).returns<Remote>(),
  /** The tasks with a message or a cancel that has yet to go out, oldest first. */
  'outbound.queued': procedure('owner', nothing).returns<TaskSummary[]>(),
  /** Drops an address's key, and the address from `outbound.remotes`. Its tasks stay. */
  'outbound.forget': procedure('owner', target.pick({ address: true })).returns(),
  /** `thread` is an earlier outgoing task whose context this one joins. */
  'outbound.send': procedure(
    'scoped',
    content.extend({ ...target.shape, subject, agent: id.optional(), thread: id.optional() }),
  ).returns<TaskSummary>(),
  /** Answers the other agent's question, or adds to an open task. */
  'outbound.followUp': procedure('owner', content.extend({ id, seen })).returns<TaskSummary>(),
  /** `turns` is the thread's allowance from then on. */
  'outbound.approve': procedure('owner', byId.extend({ turns: turns.optional() })).returns<TaskSummary>(),
  'outbound.cancel': procedure('owner', byId).returns<TaskSummary>(),
  /** Tries now, with a new key if the old one was refused. `skip` gives up a stuck follow-up, and goes on with the task. */
  'outbound.retry': procedure('owner', byId.extend({ key, skip: z.boolean().optional() })).returns(),
  'outbound.status': procedure('owner', byId).returns<OutboundStatus>(),
  /** Waits at most `ms` for the outbox's next attempt, or for the task to be answered or stuck, and returns the status. */
  'outbound.wait': procedure(
    'owner',
    byId.extend({ until: z.enum(['tried', 'answered']), ms: z.int().min(0).max(LIMITS.longestWaitMs) }),
  ).returns<OutboundStatus>(),
};
