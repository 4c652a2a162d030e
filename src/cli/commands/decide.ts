import { objectOf } from '../../a2a/model/decisions/json.ts';
import type { Verdict } from '../../a2a/model/decisions/model.ts';
import { withIds } from '../bulk-result.ts';
import { command } from '../command.ts';
import { statusLabelOf } from '../task-text.ts';
import { counted, oneLine } from '../terminal.ts';
import { textOrInput } from '../text.ts';
import { misuse, parseJson, wholeNumber } from '../values.ts';

type Options = Record<'accept' | 'reject', boolean> &
  Record<'values' | 'reason' | 'respond', string | undefined>;

async function verdictOf({ accept, reject, values, reason, respond }: Options): Promise<Verdict> {
  if ([accept, reject, respond !== undefined].filter(Boolean).length !== 1)
    throw misuse('Give exactly one of --accept, --reject and --respond.');
  if (values !== undefined && !accept) throw misuse('--values goes with --accept.');
  if (reason !== undefined && !reject) throw misuse('--reason goes with --reject.');
  if (!accept) return { type: reject ? 'reject' : 'respond', reason: await textOrInput(reason ?? respond) };
  if (values === undefined) return { type: 'accept' };
  const given = objectOf(parseJson('--values', await textOrInput(values)));
  if (!given) throw misuse('--values is a JSON object of names and values, such as {"amount": 80}.');
  return { type: 'accept', values: given };
}

export const decideCommands = [
  command({
    name: 'decide',
    summary: 'Answer an approval or a form, in the shape that its sender expects',
    args: ['<id>'],
    options: {
      accept: { help: 'approve it, or send the form' },
      values: { value: 'JSON', help: "a form's fields, or the changed arguments of a single action" },
      reject: { help: 'refuse it' },
      reason: { value: 'TEXT', help: 'why it is refused' },
      respond: { value: 'TEXT', help: 'answer in words, in place of running the action' },
      seen: { value: 'VERSION', help: 'do nothing if the task has changed since `intray show` gave this' },
    },
    notes: '`intray show` prints what is asked. A verdict applies to every action of the decision.',
    examples: [
      `intray decide TASK_ID --accept --values '{"amount": 80}'`,
      'intray decide TASK_ID --reject --reason "Too much."',
    ],
    async run({ args: [id], options, call }) {
      const seen =
        options.seen === undefined
          ? undefined
          : { [id.trim().toLowerCase()]: wholeNumber('--seen', options.seen) };
      return call('decisions.decide', { id, seen, verdicts: [await verdictOf(options)] });
    },
    print: (task) => `${oneLine(task.outcome)}. The task is ${statusLabelOf(task)}.`,
  }),

  command({
    name: 'acknowledge',
    summary: 'Complete tasks that need no answer',
    args: ['<id...>'],
    examples: ['intray acknowledge TASK_ID'],
    run: ({ args: [ids], call }) => withIds(ids, call('tasks.acknowledge', { ids })),
    print: ({ count }) => `Acknowledged ${counted(count, 'task')}.`,
  }),
];
