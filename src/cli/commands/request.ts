import { randomUUID } from 'node:crypto';
import type { Json } from '../../a2a/model/a2a-types.ts';
import { choicesSchema } from '../../a2a/model/decisions/ask.ts';
import { SECOND } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { createClient } from '../client.ts';
import { command } from '../command.ts';
import { textInFile, textOrInput } from '../text.ts';
import { duration, parseJson } from '../values.ts';

/** Exit code 1 is left out, since every command uses it for an error. */
const EXIT_CODES = { accepted: 0, rejected: 2, unanswered: 3, waiting: 3 };

function formOf({ choice, form }: { choice: string[]; form: string | undefined }): Json {
  if (form !== undefined && choice.length > 0)
    throw new IntrayError('invalid_params', 'Give --choice or --form, not both.');
  if (choice.some((each) => each.trim() === ''))
    throw new IntrayError('invalid_params', 'A --choice is empty.');
  if (form !== undefined) return parseJson('--form', textInFile('--form', form));
  return choice.length > 0 ? choicesSchema(choice) : { type: 'object', properties: {} };
}

export const requestCommand = command({
  name: 'request',
  summary: 'Ask yourself for a decision from a script, and wait for it',
  options: {
    text: { value: 'TEXT', help: 'the question, or - to read it from standard input' },
    choice: { value: 'TEXT', many: true, help: 'one of the answers to choose from; repeat it for each' },
    form: { value: 'FILE', help: 'a form: a JSON Schema, or {message, requestedSchema}' },
    wait: { value: 'TIME', help: 'give up after this long, such as 10m (default: until it is answered)' },
    name: { value: 'NAME', help: 'the name on its card (default Script)' },
  },
  notes:
    'It prints the choice, the form as JSON, or "accepted". The exit code is 0 for accepted, 2 for rejected, 3 for no\nanswer, and 1 for an error.',
  examples: [
    'intray request --text "Deploy to production?" --wait 10m && ./deploy.sh',
    'intray request --text "Which region?" --choice eu --choice us',
  ],
  async run({ options, home }) {
    const waitMs = duration('--wait', options.wait);
    const question = { form: formOf(options), message: await textOrInput(options.text ?? '') };
    if (question.message.trim() === '' && options.form === undefined)
      throw new IntrayError('invalid_params', 'Give the question with --text.');
    const client = createClient(home, {
      kind: 'agent',
      name: options.name ?? 'Script',
      session: randomUUID(),
    });
    const seconds = waitMs === undefined ? undefined : waitMs / SECOND;
    const outcome = await client.call('localRequests.ask', { folder: process.cwd(), question, seconds });
    process.exitCode = EXIT_CODES[outcome.status];
    const choice = options.choice.length > 0 ? (outcome.content?.choice as string | undefined) : undefined;
    return {
      ...outcome,
      content: options.form === undefined && !choice ? undefined : outcome.content,
      choice,
    };
  },
  print({ status, content, choice, reason }) {
    if (status === 'accepted') return choice ?? (content ? JSON.stringify(content) : status);
    return status === 'rejected' ? `rejected${reason ? `: ${reason}` : ''}` : 'no answer';
  },
});
