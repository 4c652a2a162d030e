// The tools with which a host asks or tells its own owner.
import { z } from 'zod';
import type { Json } from '../../a2a/model/a2a-types.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { Client } from '../client.ts';
import { result, taskId, tool } from './tool.ts';

/** Codex and the MCP SDK give up on a tool after 60 seconds. */
export const LONGEST_WAIT_SECONDS = 50;

// Neither changes anything but the owner's Inbox, so a host need not prompt for them.
const annotations = { destructiveHint: false, openWorldHint: false };

const NOTICES = {
  accepted: undefined,
  rejected: 'The owner said no.',
  waiting: 'No answer yet, which is not a yes. Call ask_owner with only this id to wait again.',
  unanswered: 'This ended with no answer, which is not a yes.',
};

/** Keeps one call open for each question, since the service sees that drop even if this process is killed. */
export function questionHolder(client: Client, ended: AbortSignal): (id: string) => void {
  const held = new Set<string>();
  return (id) => {
    if (held.has(id)) return;
    held.add(id);
    const release = (): boolean => held.delete(id);
    client
      .call('localRequests.wait', { id, withdraws: true }, AbortSignal.any([ended]))
      .then(release, release);
  };
}

export const askingTools = [
  tool({
    name: 'ask_owner',
    description:
      'Ask your owner a question in their Intray inbox, and wait for the answer. If there is none yet you get an id: call again with only that id. The question is withdrawn when you exit.',
    input: z.strictObject({
      message: z.string().optional().describe('The question, with all that the owner needs to decide'),
      requestedSchema: z
        .record(z.string(), z.unknown())
        .optional()
        .describe(
          'A form, as a JSON Schema object whose properties are strings, numbers, booleans or enums. With no properties it asks for a yes or a no. Leave it out for an answer in words',
        ),
      id: taskId.optional().describe('An earlier question of yours, to wait for again'),
      wait_seconds: z
        .number()
        .min(0)
        .default(LONGEST_WAIT_SECONDS)
        .describe(`How long to wait. More than ${LONGEST_WAIT_SECONDS} counts as ${LONGEST_WAIT_SECONDS}`),
    }),
    annotations,
    async run({ message, requestedSchema, id: earlier, wait_seconds }, call, { holdQuestion }) {
      if (earlier === undefined && message === undefined)
        throw new IntrayError('invalid_params', 'Give a message, or the id of an earlier question.');
      // An earlier question's yes must not pass for the answer to a new one.
      if (earlier !== undefined && (message || requestedSchema))
        throw new IntrayError(
          'invalid_params',
          'Give only the id to wait again, or no id to ask a new question.',
        );
      const question = { message: message ?? '', ...(requestedSchema && { form: requestedSchema as Json }) };
      const id = earlier ?? (await call('localRequests.open', { folder: process.cwd(), question })).id;
      holdQuestion(id);
      const seconds = Math.min(wait_seconds, LONGEST_WAIT_SECONDS);
      const outcome = await call('localRequests.wait', { id, seconds });
      return result({ ...outcome, notice: NOTICES[outcome.status] });
    },
  }),

  tool({
    name: 'notify_owner',
    description: 'Tell your owner something that needs no answer, such as that a long job has finished.',
    input: z.strictObject({ message: z.string().describe('Its first line is the subject') }),
    annotations,
    run: async ({ message }, call) =>
      result({ ...(await call('localRequests.notify', { folder: process.cwd(), message })), notified: true }),
  }),
];
