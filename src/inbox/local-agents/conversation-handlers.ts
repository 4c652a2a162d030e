// What a local agent needs to carry a conversation on, and the owner's allowance for it.
import { isTerminal } from '../../a2a/model/a2a-types.ts';
import type { KnownContact } from '../../contract/conversations.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Handlers } from '../core/handlers.ts';
import { announceArrival } from '../tasks/announce.ts';
import type { OutgoingTasks } from '../tasks/outgoing.ts';
import { grantOn, readableAgentIds, whyReviewIsNeeded } from '../tasks/rights.ts';
import { hasWrittenSince, requireTask, taskBySeq, type TaskRow } from '../tasks/rows.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { checkAllowance, countTurn, setAllowance } from '../tasks/turns.ts';
import { readSummary } from '../tasks/views.ts';
import type { Drafts } from './drafts.ts';
import { createReplyWait } from './reply-wait.ts';
import { authorFor } from '../core/actors.ts';

export type ConversationHandlers = Handlers<`conversations.${string}`>;

export function conversationHandlers(
  core: TaskCore,
  { drafts, outgoing }: { drafts: Drafts; outgoing: OutgoingTasks },
): ConversationHandlers {
  const { store, changes, pending, ownerEvents } = core;
  const waitForReply = createReplyWait(core, drafts);

  function wasBegunByOwner(task: TaskRow): boolean {
    const author = store.sql<string>('SELECT author FROM entries WHERE taskSeq = ? ORDER BY seq').pluck();
    return author.get(task.seq) === 'owner';
  }

  return {
    'conversations.allow': ({ id, turns }) =>
      store.write((tx) => {
        const task = requireTask(store, id);
        checkAllowance(store, task, turns);
        setAllowance(tx, task, turns);
        tx.afterCommit(() => ownerEvents.changed('tasks', task.id));
        return null;
      }),

    'conversations.followUp': ({ id, seenEntry, ...content }, { actor, authorize }) =>
      store.write((tx) => {
        const task = requireTask(store, id);
        authorize(task.id);
        outgoing.checkFollowUp(task, content);
        if (seenEntry !== undefined && hasWrittenSince(store, task, seenEntry))
          throw new IntrayError(
            'conflict',
            'They have written more than you have read, so nothing was sent. Read the task again.',
          );
        const followUp = { ...content, kind: 'reply', author: authorFor(actor), isFollowUp: true } as const;
        if (actor.kind === 'agent' && whyReviewIsNeeded(store, task)) {
          drafts.save(tx, task, followUp);
          changes.change(tx, taskBySeq(store, task.seq) as TaskRow, { flags: { unread: 1 } });
          // An agent that rewrites its draft raises no second notification.
          if (!task.hasDraft) tx.afterCommit(() => announceArrival(core, task));
          return { isSent: false };
        }
        countTurn(tx, task);
        pending.answer(tx, [task], followUp, false);
        return { isSent: true };
      }),

    'conversations.cancel': ({ id }, { actor, authorize }) =>
      store.write((tx) => {
        const task = requireTask(store, id);
        authorize(task.id);
        if (
          actor.kind === 'agent' &&
          !isTerminal(task.state) &&
          grantOn(store, task.agentId) !== 'send' &&
          wasBegunByOwner(task)
        )
          throw new IntrayError(
            'forbidden',
            'The owner sent this task, so canceling it needs the send grant.',
          );
        return readSummary(store, outgoing.cancel(tx, task, authorFor(actor)));
      }),

    'conversations.wait': ({ id, seconds }, { actor, signal }) =>
      waitForReply(id, { actor, seconds, signal }),

    'conversations.contacts': (_, { actor }) =>
      store
        .sql<KnownContact>(
          `SELECT name, slug AS agent, remotes.address FROM contacts JOIN agents ON agents.id = agentId
           LEFT JOIN connections ON contactId = contacts.id AND isProved
           LEFT JOIN remotes ON remotes.id = remoteId OR kind = 'remote' AND remotes.address = contacts.address
           WHERE agentId IN (SELECT value FROM json_each(?))
             AND (kind = 'caller' AND trust = 'trusted' AND NOT isRemoved
               OR kind = 'remote' AND typed AND usedAt NOT NULL AND remotes.id NOT IN (SELECT remoteId FROM connections))
           ORDER BY remotes.address IS NULL, name COLLATE NOCASE, contacts.id`,
        )
        .all(JSON.stringify(readableAgentIds(store, actor))),
  };
}
