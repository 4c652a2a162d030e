import { formContent } from '../../a2a/model/decisions/ask.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { AnswerKind } from '../../contract/tasks.ts';
import { type Command, command } from '../command.ts';
import { contentOptions, readContent } from '../content.ts';
import { textInFile } from '../text.ts';
import { sentText } from '../task-text.ts';
import { parseJson } from '../values.ts';
import { replyCommand } from './reply.ts';

function answer(kind: AnswerKind, summary: string, example: string): Command {
  return command({
    name: kind,
    summary,
    args: ['<id>'],
    options: contentOptions,
    examples: [`intray ${kind} TASK_ID ${example}`],
    async run({ args: [id], options, call, upload }) {
      const content = await readContent(options, upload);
      return call('tasks.answer', { id, kind, ...content });
    },
    print: sentText,
  });
}

const ask = command({
  name: 'ask',
  summary: 'Put a question to the caller',
  args: ['<id>'],
  options: {
    ...contentOptions,
    form: { value: 'FILE', help: 'a form: a JSON Schema, or {message, requestedSchema}' },
  },
  examples: ['intray ask TASK_ID --text "Which Thursday?"', 'intray ask TASK_ID --form address.json'],
  async run({ args: [id], options, call, upload }) {
    if (options.form !== undefined && options.data !== undefined)
      throw new IntrayError('invalid_params', 'Give --form or --data, not both.');
    const form =
      options.form === undefined ? undefined : parseJson('--form', textInFile('--form', options.form));
    const content = await readContent(options, upload);
    return call('tasks.answer', {
      id,
      kind: 'ask',
      ...content,
      ...(form !== undefined && formContent(content.text, form)),
    });
  },
  print: sentText,
});

export const answerCommands = [
  replyCommand,
  ask,
  answer('update', 'Say that you are at work on a task', '--text "Ready by noon."'),
  answer('decline', 'Turn a task down', '--text "Not this month."'),
];
