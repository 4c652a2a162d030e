import type { AnswerKind } from '../../contract/tasks.ts';
import { type Command, command } from '../command.ts';
import { contentOptions, readContent } from '../content.ts';
import { statusLabelOf } from '../task-text.ts';

function answer(kind: AnswerKind, summary: string, example: string): Command {
  return command({
    name: kind,
    summary,
    args: ['<id>'],
    options: contentOptions,
    examples: [`intray ${kind} TASK_ID ${example}`],
    run: async ({ args: [id], options, call, upload }) =>
      call('tasks.answer', { id, kind, ...(await readContent(options, upload)) }),
    print: (task) => `Sent to ${task.contact.name}. The task is ${statusLabelOf(task)}.`,
  });
}

export const answerCommands = [
  answer('reply', 'Answer a task, which completes it', '--text "Here it is." --file report.pdf'),
  answer('ask', 'Put a question to the caller', '--text "Which Thursday?"'),
  answer('update', 'Say that you are at work on a task', '--text "Ready by noon."'),
  answer('decline', 'Turn a task down', '--text "Not this month."'),
];
