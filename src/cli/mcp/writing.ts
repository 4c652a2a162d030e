import { z } from 'zod';
import { waitSeconds } from '../../contract/procedure.ts';
import { verdictsOf } from '../../contract/decisions.ts';
import { CLAIM_SECONDS } from '../../contract/drafts.ts';
import { isContainer } from '../../shared/json.ts';
import { type AnswerKind, answerKind, type Content } from '../../contract/tasks.ts';
import type { Json } from '../../a2a/model/a2a-types.ts';
import type { Verdict } from '../../a2a/model/decisions/model.ts';
import { afterSending } from './replies.ts';
import { inbox, result, SENDS, taskId, type Tool, tool } from './tool.ts';
import type { Transfers } from '../client.ts';

// Files are passed by content. With paths, a sender could talk an agent that has no file tools into sending a local file.
const file = z
  .strictObject({ name: z.string(), text: z.string().optional(), base64: z.base64().optional() })
  .refine(({ text, base64 }) => (text === undefined) !== (base64 === undefined), 'give text or base64');

export const message = z.object({
  text: z.string().default('').describe('The words that the other side will read'),
  files: z.array(file).default([]).describe('Attachments, each with its content as text or as base64'),
  // A record would be copied, and lose a `__proto__` key.
  data: z
    .unknown()
    .refine(isContainer, 'give a JSON object')
    .meta({ type: 'object' })
    .optional()
    .describe('Structured data to attach'),
});

export const waitAfterSending = waitSeconds
  .default(0)
  .describe('Then wait this long for the answer, as wait_for_reply does, but for 50 at most');

export async function contentOf(
  { text, files, data }: z.output<typeof message>,
  { upload }: Transfers,
): Promise<Content> {
  const attachments: Content['files'] = [];
  for (const { name, base64, text: words = '' } of files) {
    const bytes = base64 === undefined ? Buffer.from(words) : Buffer.from(base64, 'base64');
    attachments.push({ name, ...(await upload([bytes])) });
  }
  return { text, files: attachments, data: data as Json | undefined };
}

function answerTool(kind: AnswerKind, description: string): Tool {
  return tool({
    name: kind,
    description: `${description} It goes out at once, and needs the owner's grant to send or turns that they have allowed; without that, use save_draft.`,
    input: z.strictObject({ id: taskId, ...message.shape }),
    annotations: SENDS,
    async run({ id, ...given }, call, { seenEntries, claimed }, transfers) {
      const { state } = await call('tasks.answer', {
        id,
        kind,
        seenEntry: seenEntries.get(id),
        ...(await contentOf(given, transfers)),
      });
      if (kind !== 'update') claimed.delete(id);
      return result({ id, sent: true, state });
    },
  });
}

export const writingTools = [
  tool({
    name: 'claim_task',
    description: 'Keep other agents off a task while you work on it. Call it again to extend the claim.',
    input: z.object({
      id: taskId,
      seconds: waitSeconds.default(CLAIM_SECONDS).describe('0 lets the task go'),
    }),
    annotations: { destructiveHint: false, openWorldHint: false },
    async run({ id, seconds }, call, { claimed }) {
      const { until } = await call('tasks.claim', { id, seconds });
      if (seconds === 0) claimed.delete(id);
      else claimed.add(id);
      return result({ id, claimed_until: seconds === 0 ? null : new Date(until).toISOString() });
    },
  }),

  tool({
    name: 'save_draft',
    description:
      "Leave an answer for the owner to review and send. It replaces the task's draft and ends your claim.",
    input: z.strictObject({
      id: taskId,
      kind: answerKind
        .default('reply')
        .describe('reply completes the task, ask puts a question, update tells of progress'),
      ...message.shape,
      decision: verdictsOf(z.record(z.string(), z.unknown()))
        .optional()
        .describe(
          "For a task with asks_for_decision, in place of text: a verdict for each action or form. values holds a form's fields, or changed arguments",
        ),
    }),
    // A new draft overwrites the old one, with any edits by the owner.
    annotations: { destructiveHint: true, openWorldHint: false },
    async run({ id, kind, decision, ...given }, call, { seenEntries, claimed }, transfers) {
      const { stale } = await call('drafts.save', {
        id,
        kind,
        verdicts: decision as Verdict[] | undefined,
        seenEntry: seenEntries.get(id),
        ...(await contentOf(given, transfers)),
      });
      claimed.delete(id);
      const notice = stale
        ? 'Saved, but the sender has written more than you have read. Read it with get_task, and draft again.'
        : 'Saved. Nothing goes out until the owner sends it.';
      return result({ id, sent: false, stale, notice });
    },
  }),

  answerTool('reply', 'Answer a task, which completes it.'),
  answerTool('ask', "Put a question to a task's sender."),
  answerTool('update', "Tell a task's sender of your progress."),
  answerTool('decline', 'Turn a task down, with the reason as text.'),

  tool({
    name: 'send_task',
    description:
      "Write to a contact, or to another agent's A2A address. Without the owner's grant to send, it waits for their review. wait_for_reply gets the answer.",
    input: z.strictObject({
      address: z.string().describe("A contact's name, or an address"),
      inbox: inbox.describe("Which of the owner's inboxes it is from"),
      thread: taskId
        .optional()
        .describe('An earlier task to the same address, whose conversation this continues'),
      wait_seconds: waitAfterSending,
      ...message.shape,
    }),
    annotations: SENDS,
    async run({ address, inbox: agent, thread, wait_seconds: seconds, ...given }, call, session, transfers) {
      const { id, outbox } = await call('outbound.send', {
        address,
        agent,
        thread,
        ...(await contentOf(given, transfers)),
      });
      return afterSending(call, session, { id, isSent: outbox !== 'review', seconds });
    },
  }),
];
