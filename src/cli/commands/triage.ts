import { printCount, withIds } from '../bulk-result.ts';
import { command } from '../command.ts';
import { counted, when } from '../terminal.ts';
import { duration } from '../values.ts';

export const triageCommands = [
  command({
    name: 'approve',
    summary: 'Move tasks out of Requests, or release flagged ones',
    args: ['<id...>'],
    notes: 'This does not trust the sender; `intray contacts trust` does.',
    examples: ['intray approve TASK_ID'],
    run: ({ args: [ids], call }) => withIds(ids, call('requests.approve', { ids })),
    print: printCount('Approved'),
  }),

  command({
    name: 'quarantine',
    summary: 'Move tasks into Requests, away from local agents',
    args: ['<id...>'],
    examples: ['intray quarantine TASK_ID'],
    run: ({ args: [ids], call }) => withIds(ids, call('requests.quarantine', { ids })),
    print: printCount('Quarantined'),
  }),

  command({
    name: 'snooze',
    summary: 'Hide tasks for a while',
    args: ['<id...>'],
    options: { for: { value: 'TIME', required: true, help: 'such as 3h or 2d; 0 wakes them' } },
    examples: ['intray snooze TASK_ID --for 2d'],
    async run({ args: [ids], options, call }) {
      const ms = duration('--for', options.for);
      const until = ms > 0 ? Date.now() + ms : null;
      return { ...(await withIds(ids, call('tasks.snooze', { ids, until }))), until };
    },
    print(result) {
      if (result.until === null) return printCount('Woke')(result);
      if (result.count === 0) return 'Nothing was snoozed. Requests, and sent or finished tasks, cannot be.';
      return `Snoozed ${counted(result.count, 'task')} until ${when(result.until)}.`;
    },
  }),

  command({
    name: 'delete',
    summary: 'Erase tasks and their files for good; an open one is declined first',
    args: ['<id...>'],
    examples: ['intray delete TASK_ID'],
    run: ({ args: [ids], call }) => withIds(ids, call('tasks.delete', { ids })),
    print: printCount('Deleted'),
  }),
];
