import { z } from 'zod';
import { byId, id, nothing, procedure } from './procedure.ts';
import { content, type TaskSummary } from './tasks.ts';

export interface RemoteCard {
  /** The address as Intray understood it. */
  address: string;
  name: string;
  description: string;
  provider: string | null;
  skills: { name: string; description: string }[];
  needsKey: boolean;
  /** A key is stored for it, or came with the pasted invitation. */
  hasKey: boolean;
}

export interface OutboundStatus {
  address: string;
  /** `review`: a local agent wrote it, and it waits for `outbound.approve`. */
  state: 'review' | 'queued' | 'following' | 'settled';
  problem: string | null;
  nextAttemptAt: number | null;
}

/** An address, a card's URL or a whole invitation, as pasted. */
const target = z.object({ address: z.string().trim().min(1).max(20_000), key: z.string().trim().optional() });

export const outboundProcedures = {
  'outbound.card': procedure('owner', target).returns<RemoteCard>(),
  'outbound.remotes': procedure('owner', nothing).returns<{ id: string; address: string; name: string }[]>(),
  /** `thread` is an earlier outbound task whose context this one joins. */
  'outbound.send': procedure(
    'scoped',
    content.extend({ ...target.shape, agent: id.optional(), thread: id.optional() }),
  ).returns<TaskSummary>(),
  /** Answers the other agent's question, or adds to an open task. */
  'outbound.followUp': procedure('owner', content.extend({ id })).returns<TaskSummary>(),
  'outbound.approve': procedure('owner', byId).returns<TaskSummary>(),
  'outbound.cancel': procedure('owner', byId).returns<TaskSummary>(),
  /** Tries now, with a new key if the old one was refused. */
  'outbound.retry': procedure('owner', byId.extend({ key: z.string().trim().optional() })).returns(),
  'outbound.status': procedure('owner', byId).returns<OutboundStatus>(),
};
