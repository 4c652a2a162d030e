import { IntrayError } from '../../shared/errors.ts';
import { senderName } from '../../shared/owner-text.ts';
import { withIds } from '../bulk-result.ts';
import { command } from '../command.ts';
import { moment, MOMENT_FORMS } from '../moment.ts';
import { counted, table, when } from '../terminal.ts';

const MORNING = 8;

export const reminderCommands = [
  command({
    name: 'remind',
    summary: 'Be told if your question, or a task that you sent, has no answer by a time',
    args: ['<id...>'],
    options: { at: { value: 'WHEN', help: MOMENT_FORMS }, off: { help: 'remove the reminder' } },
    examples: ['intray remind TASK_ID --at friday', 'intray remind TASK_ID --off'],
    async run({ args: [ids], options, call }) {
      if (options.off === (options.at !== undefined))
        throw new IntrayError('invalid_params', 'Give either --at WHEN or --off.');
      const at = options.at === undefined ? null : moment('--at', options.at, MORNING);
      return { ...(await withIds(ids, call('reminders.set', { ids, at }))), at };
    },
    print({ ids, at, count }) {
      if (at === null) return `Removed ${counted(count, 'reminder')}.`;
      const left = new Set(ids).size - count;
      return [
        count > 0 && `You will be reminded of ${counted(count, 'task')} at ${when(at)}, unless they answer.`,
        left > 0 && `Left out ${counted(left, 'task')} with no answer to wait for.`,
      ]
        .filter(Boolean)
        .join(' ');
    },
  }),

  command({
    name: 'reminders',
    summary: 'List your reminders, the earliest first',
    examples: ['intray reminders'],
    run: ({ call }) => call('reminders.list', {}),
    print: (tasks) =>
      tasks.length === 0
        ? 'You have no reminders. `intray remind` sets one.'
        : table(
            tasks.map(({ id, reminder, contact, subject }) => [
              id,
              when(reminder?.at ?? null),
              reminder?.isDue ? 'no answer' : 'waiting',
              senderName(contact),
              subject,
            ]),
            ['ID', 'AT', 'STATE', 'WITH', 'SUBJECT'],
          ),
  }),
];
