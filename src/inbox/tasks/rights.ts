// What a local agent may do with a task.
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { Grant } from '../../contract/agents.ts';
import type { Actor } from '../../contract/api.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Reader } from '../../sqlite/store.ts';
import { contactById } from '../directory/contacts.ts';
import { decisionEntryOf, isCleared, noSuchTask, type TaskRow, wasFlagged } from './rows.ts';
import { allowanceOf, hasUsedGrantTurns, wasThreadFlagged } from './turns.ts';

/** The agents whose inboxes this actor may look into. A local agent must also keep to tasks that are `isCleared`. */
export function readableAgentIds({ sql }: Reader, actor: Actor): string[] {
  return sql<string>(`SELECT id FROM agents WHERE (? OR grant <> 'none')
     AND id NOT IN (SELECT agentId FROM deletedAgents WHERE eraseThrough NOT NULL)`)
    .pluck()
    .all(Number(actor.kind === 'owner'));
}

export function grantOn({ sql }: Reader, agentId: string): Grant {
  return sql<Grant>('SELECT grant FROM agents WHERE id = ?').pluck().get(agentId) ?? 'none';
}

/** Unlike `openDecision`, this also holds for a request that gets no card. */
export function awaitsDecision(store: Reader, task: TaskRow): boolean {
  const asked = decisionEntryOf(store, task);
  if (asked === undefined || isTerminal(task.state)) return false;
  const answered = store.sql(`SELECT 1 FROM entries WHERE taskSeq = ? AND seq > ? AND side = 'us'`);
  return task.direction !== 'outgoing' || !answered.get(task.seq, asked);
}

/** Why an MCP host's next message in this task must wait for the owner. Undefined if it may go at once. */
export function whyReviewIsNeeded(store: Reader, task: TaskRow): string | undefined {
  const allowance = allowanceOf(store, task);
  const { kind, trust } = contactById(store, task.contactId);
  if (allowance === 0)
    return 'The owner has allowed no more turns in this thread. Save a draft for them to review.';
  if ((allowance === null || trust === 'blocked') && grantOn(store, task.agentId) !== 'send')
    return 'Local agents may draft in this inbox but not send. Save a draft for the owner to review, or ask them for the send grant.';
  if (kind === 'anonymous')
    return 'Only the owner sends to anonymous callers. Save a draft for them to review.';
  if (awaitsDecision(store, task))
    return 'This task asks for a decision, which only the owner makes. Propose one in a draft.';
  if ((task.direction === 'outgoing' ? wasThreadFlagged : wasFlagged)(store, task))
    return 'Only the owner answers mail that was flagged. Save a draft for them to review.';
  if (allowance === null && hasUsedGrantTurns(store, task))
    return 'This thread has had many turns without the owner, so it stops in case two agents are looping. Save a draft for them to review.';
  return undefined;
}

/** A task that a local agent may not read looks missing to it. */
export function requireRight(store: Reader, task: TaskRow, right: 'read' | 'draft' | 'send'): void {
  if (grantOn(store, task.agentId) === 'none' || !isCleared(task)) throw noSuchTask(task.id);
  const reason = right === 'send' ? whyReviewIsNeeded(store, task) : undefined;
  if (reason) throw new IntrayError('forbidden', reason);
}
