// What a local agent may do with a task.
import type { Grant } from '../../contract/agents.ts';
import type { Actor } from '../../contract/api.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Reader } from '../../sqlite/store.ts';
import { openDecision } from './decisions.ts';
import { isCleared, noSuchTask, type TaskRow, wasFlagged } from './rows.ts';

/** The agents whose inboxes this actor may look into. A local agent must also keep to tasks that are `isCleared`. */
export function readableAgentIds({ sql }: Reader, actor: Actor): string[] {
  return sql<string>(`SELECT id FROM agents WHERE ? OR grant <> 'none'`)
    .pluck()
    .all(Number(actor.kind === 'owner'));
}

export function grantOn({ sql }: Reader, agentId: string): Grant {
  return sql<Grant>('SELECT grant FROM agents WHERE id = ?').pluck().get(agentId) ?? 'none';
}

/** A task that a local agent may not read looks missing to it. */
export function requireRight(store: Reader, task: TaskRow, right: 'read' | 'draft' | 'send'): void {
  const grant = grantOn(store, task.agentId);
  if (grant === 'none' || !isCleared(task)) throw noSuchTask(task.id);
  if (right !== 'send') return;
  if (grant !== 'send')
    throw new IntrayError(
      'forbidden',
      'Local agents may draft in this inbox but not send. Save a draft for the owner to review, or ask them for the send grant.',
    );
  if (store.sql(`SELECT 1 FROM contacts WHERE id = ? AND kind = 'anonymous'`).get(task.contactId))
    throw new IntrayError(
      'forbidden',
      'Only the owner sends to anonymous callers. Save a draft for them to review.',
    );
  if (openDecision(store, task))
    throw new IntrayError(
      'forbidden',
      'This task asks for a decision, which only the owner makes. Propose one in a draft.',
    );
  if (wasFlagged(store, task))
    throw new IntrayError(
      'forbidden',
      'Only the owner answers mail that was flagged. Save a draft for them to review.',
    );
}
