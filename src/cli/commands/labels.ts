import { PRIORITIES } from '../../contract/priorities.ts';
import { IntrayError } from '../../shared/errors.ts';
import { printCount, withIds } from '../bulk-result.ts';
import { command } from '../command.ts';
import { counted, oneLine, table } from '../terminal.ts';
import { oneOf } from '../values.ts';

export const labelCommands = [
  command({
    name: 'label',
    summary: 'Put labels on tasks, or take them off',
    args: ['<id...>'],
    options: {
      add: { value: 'NAME', many: true, help: 'a new name makes a label; may be repeated' },
      remove: { value: 'NAME', many: true, help: 'may be repeated' },
    },
    examples: ['intray label TASK_ID --add billing', 'intray label TASK_ID --remove billing'],
    run({ args: [ids], options: { add, remove }, call }) {
      if (add.length + remove.length === 0)
        throw new IntrayError('invalid_params', 'Name the label with --add NAME or --remove NAME.');
      return withIds(ids, call('tasks.label', { ids, add, remove }));
    },
    print: printCount('Changed the labels of'),
  }),

  command({
    name: 'labels list',
    summary: 'List your labels, with their counts',
    examples: ['intray labels list'],
    run: ({ call }) => call('labels.list', {}),
    print: (labels) =>
      labels.length === 0
        ? 'No labels yet. `intray label TASK_ID --add NAME` makes one.'
        : table(
            labels.map(({ waiting, tasks, name }) => [waiting, tasks, name]),
            ['WAITING', 'TASKS', 'LABEL'],
          ),
  }),

  command({
    name: 'labels rename',
    summary: 'Rename a label, in rules and saved searches too',
    args: ['<name>', '<new-name>'],
    examples: ['intray labels rename billing invoices'],
    run: ({ args: [name, to], call }) => call('labels.rename', { name, to }),
    print: ({ name }) => `Renamed it to ${name}.`,
  }),

  command({
    name: 'labels delete',
    summary: 'Take a label off every task',
    args: ['<name>'],
    examples: ['intray labels delete billing'],
    run: ({ args: [name], call }) => call('labels.delete', { name }),
    print: ({ name, count, rules }) =>
      [
        `Took ${name} off ${counted(count, 'task')}.`,
        ...rules.map((rule) => `The rule “${rule}” still adds it to new tasks.`),
      ]
        .map((line) => oneLine(line))
        .join('\n'),
  }),

  command({
    name: 'priority',
    summary: 'Set the priority of tasks: high, normal or low',
    args: ['<priority>', '<id...>'],
    notes: 'High comes first in the Inbox, and low raises no notification.',
    examples: ['intray priority high TASK_ID'],
    run: ({ args: [priority, ids], call }) =>
      withIds(ids, call('tasks.prioritize', { ids, priority: oneOf('<priority>', priority, PRIORITIES) })),
    print: printCount('Changed the priority of'),
  }),
];
