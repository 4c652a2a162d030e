import type { Rule, RuleSettings } from '../../contract/rules.ts';
import { IntrayError } from '../../shared/errors.ts';
import { ruleTitle } from '../../shared/rule-title.ts';
import { command, type Invocation } from '../command.ts';
import { taskTable } from '../task-text.ts';
import { counted, oneLine } from '../terminal.ts';
import { duration, oneOf, wholeNumber } from '../values.ts';

const MATCH_HELP = 'the tasks to act on, written as for `intray search`';

const actionOptions = {
  name: { value: 'NAME', help: 'what lists and threads call it (default: its query)' },
  label: { value: 'L', many: true, help: 'add this label; may be repeated' },
  priority: { value: 'high|low', help: 'set the priority' },
  snooze: { value: 'TIME', help: 'hide the task for a while, such as 3h or 2d' },
  acknowledge: { help: 'complete the task with "Acknowledged."' },
  reply: { value: 'NAME', help: 'complete the task with this saved reply' },
  decline: { help: 'decline the task' },
  reason: { value: 'TEXT', help: 'what --decline tells the sender' },
  responder: { value: 'on|off', help: 'whether the responder runs' },
} as const;

type ActionOptions = Invocation<[], typeof actionOptions>['options'];

/** What `--without` sets each action to. */
const WITHOUT = {
  label: { labels: [] },
  priority: { priority: null },
  snooze: { snoozeMs: null },
  acknowledge: { answer: null },
  reply: { answer: null },
  decline: { answer: null },
  responder: { responder: null },
} satisfies Record<string, Partial<RuleSettings>>;
const ACTIONS = Object.keys(WITHOUT) as (keyof typeof WITHOUT)[];

function answerFrom({
  acknowledge,
  reply,
  decline,
  reason,
}: ActionOptions): RuleSettings['answer'] | undefined {
  if ([acknowledge, reply !== undefined, decline].filter(Boolean).length > 1)
    throw new IntrayError(
      'invalid_params',
      'Give only one of --acknowledge, --reply and --decline. Each ends the task.',
    );
  if (decline) return { kind: 'decline', reason: reason ?? '' };
  if (reason !== undefined) throw new IntrayError('invalid_params', '--reason goes with --decline.');
  if (reply !== undefined) return { kind: 'reply', savedReply: reply };
  return acknowledge ? { kind: 'acknowledge' } : undefined;
}

/** Only the settings that were given. */
function settingsFrom(options: ActionOptions): Partial<RuleSettings> {
  const responder = oneOf('--responder', options.responder, ['on', 'off']);
  const settings = {
    name: options.name,
    labels: options.label.length > 0 ? options.label : undefined,
    priority: oneOf('--priority', options.priority, ['high', 'low']),
    snoozeMs: duration('--snooze', options.snooze),
    answer: answerFrom(options),
    responder: responder && responder === 'on',
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

function ruleText(rule: Rule): string {
  const details = [
    rule.name && `Matches ${rule.match}`,
    rule.does,
    rule.warning && `Warning: ${rule.warning}`,
  ];
  return [
    oneLine(`${rule.position}. ${ruleTitle(rule)} (${rule.id}${rule.isOn ? '' : ', off'})`),
    ...details.flatMap((line) => (line ? `   ${oneLine(line)}` : [])),
  ].join('\n');
}

const rulesText = (rules: Rule[]): string =>
  rules.map(ruleText).join('\n') || 'No rules. `intray rules add` makes one.';

export const ruleCommands = [
  command({
    name: 'rules add',
    summary: 'Act on each new task that matches a search',
    options: { match: { value: 'QUERY', required: true, help: MATCH_HELP }, ...actionOptions },
    notes:
      'Rules run in order, once for each new task. On a request or flagged mail a rule can only label, lower,\n' +
      'decline or keep it from the responder. No rule answers a decision, or touches a request from this computer.',
    examples: [
      'intray rules add --match "from:bo invoice" --label billing --priority high',
      'intray rules add --match "opening hours" --reply Hours',
    ],
    run: ({ options, call }) => call('rules.add', { ...settingsFrom(options), match: options.match }),
    print: (rule) => `${ruleText(rule)}\nIt acts on the tasks that arrive from now on.`,
  }),

  command({
    name: 'rules list',
    summary: 'List the rules, in the order in which they run',
    examples: ['intray rules list'],
    run: ({ call }) => call('rules.list', {}),
    print: rulesText,
  }),

  command({
    name: 'rules try',
    summary: 'Show the recent tasks that a query would have caught',
    options: { match: { value: 'QUERY', required: true, help: MATCH_HELP } },
    examples: ['intray rules try --match "from:bo invoice"'],
    async run({ options: { match }, call }) {
      const preview = await call('rules.preview', { match });
      if (preview.problem) throw new IntrayError('invalid_params', preview.problem, { field: 'match' });
      return preview;
    },
    print: ({ items, count, checked, warning }) =>
      [
        `It would have caught ${count} of the last ${counted(checked, 'task')}.`,
        count > 0 && taskTable(items),
        warning && oneLine(`Warning: ${warning}`),
      ]
        .filter(Boolean)
        .join('\n'),
  }),

  command({
    name: 'rules edit',
    summary: 'Change a rule, given by its id or name',
    args: ['<rule>'],
    options: {
      match: { value: 'QUERY', help: MATCH_HELP },
      ...actionOptions,
      without: { value: 'ACTION', many: true, help: `take away one of ${ACTIONS.join(', ')}` },
    },
    notes: 'What you leave out stays as it is. --label replaces all the labels that the rule had.',
    examples: ['intray rules edit RULE --priority low --without snooze'],
    run({ args: [id], options, call }) {
      const removals = options.without.map((action) => WITHOUT[oneOf('--without', action, ACTIONS)]);
      const given: Partial<RuleSettings> = Object.assign({}, ...removals, settingsFrom(options));
      return call('rules.edit', { id, match: options.match, ...given });
    },
    print: ruleText,
  }),

  command({
    name: 'rules move',
    summary: 'Give a rule another place in the order',
    args: ['<rule>', '<position>'],
    examples: ['intray rules move RULE 1'],
    run: ({ args: [id, position], call }) =>
      call('rules.move', { id, position: wholeNumber('<position>', position) }),
    print: rulesText,
  }),

  ...(['off', 'on'] as const).map((state) =>
    command({
      name: `rules ${state}`,
      summary: `Turn a rule ${state}`,
      args: ['<rule>'],
      examples: [`intray rules ${state} RULE`],
      run: ({ args: [id], call }) => call('rules.edit', { id, isOn: state === 'on' }),
      print: ruleText,
    }),
  ),

  command({
    name: 'rules remove',
    summary: 'Delete a rule; what it has done stays',
    args: ['<rule>'],
    examples: ['intray rules remove RULE'],
    run: ({ args: [id], call }) => call('rules.remove', { id }),
    print: (rule) => oneLine(`Removed the rule “${ruleTitle(rule)}”.`),
  }),
];
