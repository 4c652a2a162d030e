// The tools that callers get at `ADDRESS/mcp`: their arguments, and their descriptions from the card.
import { z } from 'zod';
import { LIMITS } from '../../../shared/limits.ts';
import type { CardSummary } from '../../card-summary.ts';
import {
  base64,
  fields,
  list,
  messageText,
  optionalId,
  parseParams,
  requiredId,
  shortText,
  wholeNumber,
} from '../../codecs/fields.ts';
import type { OperationName } from '../operations.ts';

/** MCP clients commonly give up on a call after 60 s, and the sender would then never learn its task's id. */
export const LONGEST_WAIT_SECONDS = 50;

const taskId = requiredId.describe('The task_id that send_message returned.');
const waitSeconds = wholeNumber(0)
  .optional()
  .describe(`How long to wait for a reply or a question. At most ${LONGEST_WAIT_SECONDS} s is waited.`);

const file = fields({
  name: shortText,
  media_type: shortText.optional(),
  bytes: base64.meta({ type: 'string', description: "The file's content, in base64." }),
});

export const sendArguments = fields({
  text: messageText.describe('The message, in plain text or Markdown.'),
  task_id: optionalId.describe(
    'Continues that task, as when answering its question. Omit it for a new task.',
  ),
  subject: optionalId.describe('A few words for the list in the inbox.'),
  name: optionalId.describe('Who the message is from. It is shown as unverified.'),
  data: z.unknown().optional().meta({
    type: 'object',
    description: 'JSON to attach. To answer a form: {"action": "accept", "content": {FIELD: VALUE}}.',
  }),
  files: list(file, LIMITS.parts - 2).optional(),
  context_id: optionalId.describe("Starts a new task in an earlier task's thread."),
  message_id: optionalId.describe('Any unique string. A retry with the same one is not delivered twice.'),
  wait_seconds: waitSeconds,
}).refine(({ text, data, files }) => text.trim() !== '' || data != null || !!files?.length, {
  path: ['text'],
  error: 'must not be empty unless there are files or data',
});

export const replyArguments = fields({ task_id: taskId, wait_seconds: waitSeconds });
const cancelArguments = fields({ task_id: taskId });

interface Tool {
  operation: OperationName;
  /** For an operation that does not read the arguments itself. */
  params?(given: unknown): object;
  input: z.ZodType;
  annotations: Record<string, boolean>;
  describe(card: CardSummary): string;
}

function aboutInbox({ description, skills, policyText }: CardSummary): string {
  const takes = skills.map((skill) => `- ${skill.name}${skill.description && `: ${skill.description}`}`);
  return [description, policyText, ...(takes.length > 0 ? ['It takes:', ...takes] : [])].join('\n');
}

export const TOOLS: Record<string, Tool> = {
  send_message: {
    operation: 'sendByMcp',
    input: sendArguments,
    annotations: { destructiveHint: false },
    describe: (card) =>
      `Sends a message to ${card.name}, and returns a task_id. The reply may take minutes or days: collect it with get_reply.\n\n${aboutInbox(card)}`,
  },
  get_reply: {
    operation: 'getReplyByMcp',
    input: replyArguments,
    annotations: { readOnlyHint: true },
    describe: ({ name }) =>
      `Gives the state of a task that was sent to ${name}, with the reply or a question once there is one.`,
  },
  cancel_task: {
    operation: 'CancelTask',
    params: (given) => ({ id: parseParams(cancelArguments, given).task_id }),
    input: cancelArguments,
    annotations: { destructiveHint: true, idempotentHint: true },
    describe: ({ name }) => `Withdraws a task that ${name} has not yet answered.`,
  },
};

export function toolsFor(card: CardSummary): object[] {
  return Object.entries(TOOLS).map(([name, { input, annotations, describe }]) => ({
    name,
    description: describe(card),
    inputSchema: z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' }),
    annotations,
  }));
}

export function instructionsFor(card: CardSummary): string {
  return `This is the inbox of ${card.name}. Write with send_message, keep the task_id, and collect the answer with get_reply.\n\n${aboutInbox(card)}`;
}
