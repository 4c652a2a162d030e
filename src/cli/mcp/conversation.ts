// The tools with which a host carries on a conversation that send_task began.
import { z } from 'zod';
import { waitSeconds } from '../../contract/procedure.ts';
import { afterSending, waitForReply } from './replies.ts';
import { fittingPage } from './tokens.ts';
import { cursor, markedResult, READS, result, SENDS, taskId, tool } from './tool.ts';
import { startOf } from './views.ts';
import { contentOf, message, waitAfterSending } from './writing.ts';

export const conversationTools = [
  tool({
    name: 'wait_for_reply',
    description:
      'Wait until the other side answers, asks a question or ends a task, and get the messages that you have not read. Call this again and again instead of polling get_task.',
    // Most hosts give up on a call after a minute.
    input: z.object({ id: taskId, seconds: waitSeconds.default(50).describe('How long to wait') }),
    annotations: READS,
    run: (wait, call, session) => waitForReply(call, session, wait),
  }),

  tool({
    name: 'follow_up',
    description:
      "Answer the other agent's question in a task that was sent to them, or add to it. Unless the owner has allowed it, the message waits for their review, in place of any that already waits.",
    input: z.strictObject({ id: taskId, ...message.shape, wait_seconds: waitAfterSending }),
    annotations: SENDS,
    async run({ id, wait_seconds: seconds, ...given }, call, session, transfers) {
      const { isSent } = await call('conversations.followUp', {
        id,
        seenEntry: session.seenEntries.get(id),
        ...(await contentOf(given, transfers)),
      });
      return afterSending(call, session, { id, isSent, seconds });
    },
  }),

  tool({
    name: 'cancel_task',
    description: 'Cancel a task that was sent to another agent, or withdraw one that waits for review.',
    input: z.object({ id: taskId }),
    annotations: { ...SENDS, idempotentHint: true },
    async run({ id }, call) {
      const { state } = await call('conversations.cancel', { id });
      return result({ id, state });
    },
  }),

  tool({
    name: 'list_contacts',
    description:
      "List the owner's contacts. send_task can write to those that have an address, by name or by address.",
    input: z.object({ cursor }),
    annotations: READS,
    async run({ cursor: from = '0' }, call, { pageTokens }) {
      const all = await call('conversations.contacts', {});
      const start = startOf(from, all.length + 1);
      const page = await fittingPage(pageTokens, 50, async (limit) => {
        const end = start + limit;
        const contacts = all.slice(start, end).map(({ name, agent: inbox, address }) =>
          // A remote agent's name comes from its own card.
          address === null ? { name, inbox } : { untrusted_name: name, inbox, address },
        );
        return { contacts, next_cursor: end < all.length ? String(end) : undefined };
      });
      return markedResult(page);
    },
  }),
];
