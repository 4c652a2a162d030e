import type { Undoable } from '../../contract/procedure.ts';
import { command } from '../command.ts';
import { counted, when } from '../terminal.ts';
import { duration } from '../values.ts';

type TriageResult = Undoable & { id: string | undefined; ids: string[] };

export async function on(ids: string[], done: Promise<Undoable>): Promise<TriageResult> {
  return { id: ids[0], ids, ...(await done) };
}

export const report =
  (verb: string) =>
  ({ count }: TriageResult): string =>
    count > 0 ? `${verb} ${counted(count, 'task')}.` : 'Nothing needed to change.';

export const triageCommands = [
  command({
    name: 'approve',
    summary: 'Move tasks out of Requests, or release flagged ones',
    args: ['<id...>'],
    notes: 'This does not trust the sender; `intray contacts trust` does.',
    examples: ['intray approve TASK_ID'],
    run: ({ args: [ids], call }) => on(ids, call('requests.approve', { ids })),
    print: report('Approved'),
  }),

  command({
    name: 'quarantine',
    summary: 'Move tasks into Requests, away from local agents',
    args: ['<id...>'],
    examples: ['intray quarantine TASK_ID'],
    run: ({ args: [ids], call }) => on(ids, call('requests.quarantine', { ids })),
    print: report('Quarantined'),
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
      return { ...(await on(ids, call('tasks.snooze', { ids, until }))), until };
    },
    print(result) {
      if (result.until === null) return report('Woke')(result);
      if (result.count === 0) return 'Nothing was snoozed. Requests, and sent or finished tasks, cannot be.';
      return `Snoozed ${counted(result.count, 'task')} until ${when(result.until)}.`;
    },
  }),

  command({
    name: 'delete',
    summary: 'Erase tasks and their files for good; an open one is declined first',
    args: ['<id...>'],
    examples: ['intray delete TASK_ID'],
    run: ({ args: [ids], call }) => on(ids, call('tasks.delete', { ids })),
    print: report('Deleted'),
  }),
];
