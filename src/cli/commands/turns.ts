import { counted } from '../terminal.ts';
import { command } from '../command.ts';
import { wholeNumber } from '../values.ts';

export const turnsOption = {
  turns: { value: 'N', help: 'let local agents send N more messages in this thread without review' },
} as const;

export const turnCommands = [
  command({
    name: 'turns',
    summary: 'Show or set how many messages local agents may send in a thread without review',
    args: ['<id>', '[turns]'],
    notes: '0 stops them, so that the next message waits for you.',
    examples: ['intray turns TASK_ID', 'intray turns TASK_ID 0'],
    async run({ args: [id, turns], call }) {
      if (turns !== undefined)
        await call('conversations.allow', { id, turns: wholeNumber('[turns]', turns) });
      const task = await call('tasks.get', { id });
      return { id: task.id, allowance: task.allowance };
    },
    print({ allowance }) {
      if (allowance === null) return 'This thread has no allowance, so the grant or the responder decides.';
      if (allowance === 0) return 'The next message in this thread waits for your review.';
      return `Local agents may send ${counted(allowance, 'more message')} in this thread without review.`;
    },
  }),
];
