import type { CallApi } from '../../contract/api.ts';
import type { OutboundStatus, RemoteCard } from '../../contract/outbound.ts';
import { IntrayError } from '../../shared/errors.ts';
import type { TaskDetail } from '../../contract/tasks.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import { openDecisionOf } from '../../contract/task-decisions.ts';
import { warnOfPlainReply } from '../plain-reply.ts';
import { command } from '../command.ts';
import { confirm, yes } from '../confirm.ts';
import { forgetWarning } from '../../shared/owner-text.ts';
import { contentOptions, readContent } from '../content.ts';
import { taskAsJson, taskText } from '../task-text.ts';
import { oneLine, showing, table, when } from '../terminal.ts';
import { textOrInput } from '../text.ts';
import { duration, wholeNumber } from '../values.ts';
import { turnsOption } from './turns.ts';

/** How long to wait for the first attempt's result. The outbox keeps trying after the command exits. */
const FIRST_TRY_MS = 5 * SECOND;

const key = { value: 'KEY', help: 'the key that its owner gave you; it is kept for next time' } as const;
const wait = { value: 'TIME', help: 'wait this long for their answer, such as 30s or 10m' } as const;
const ADDRESS_NOTES =
  "ADDRESS is a contact's name, an A2A address, its card's URL, @handle on your own relay, or a whole key block. With - it is read from standard input.";

interface SentTask extends TaskDetail {
  delivery: OutboundStatus;
}

async function readAddress(rawInput: string): Promise<string> {
  const address = await textOrInput(rawInput);
  if (address.trim() === '') throw new IntrayError('invalid_params', `There is no address. ${ADDRESS_NOTES}`);
  return address;
}

async function readSentTask(call: CallApi, id: string, waitMs?: number): Promise<SentTask> {
  const until = waitMs === undefined ? 'tried' : 'answered';
  const doing = until === 'tried' ? 'Sending' : 'Waiting for their answer (Ctrl-C stops only the wait)';
  const deadline = Date.now() + (waitMs ?? FIRST_TRY_MS);
  let delivery: OutboundStatus;
  do
    delivery = await showing(
      doing,
      call('outbound.wait', { id, until, ms: Math.min(Math.max(deadline - Date.now(), 0), MINUTE) }),
    );
  while (until === 'answered' && Date.now() < deadline && ['queued', 'following'].includes(delivery.state));
  return { ...(await call('tasks.get', { id })), delivery };
}

const soonOrAt = (at: number): string => (at - Date.now() < MINUTE ? 'within a minute' : `at ${when(at)}`);

function nextStep(task: SentTask): string | null {
  const { id, state, delivery } = task;
  const { problem, needsKey, nextAttemptAt } = delivery;
  const retrying =
    problem && `${oneLine(problem)}${nextAttemptAt ? ` Intray tries again ${soonOrAt(nextAttemptAt)}.` : ''}`;
  switch (delivery.state) {
    case 'review':
      return `A local agent wrote this. To send it: intray sent approve ${id}`;
    case 'queued':
      return `In the outbox. ${retrying ?? 'It is on its way.'}`;
    case 'following':
      return (
        retrying ??
        `Delivered to ${delivery.address}\nTo wait for the answer: intray sent status ${id} --wait 10m`
      );
    case 'stuck':
      if (delivery.mayHaveRun && !needsKey)
        return [
          'This may have run, so Intray will not send it again by itself.',
          `To send it again, which may repeat the work: intray sent retry ${id}`,
          delivery.remoteTaskId === null
            ? `To leave it: intray sent cancel ${id}`
            : `To leave it, and check for their answer: intray sent retry ${id} --skip`,
        ].join('\n');
      if (needsKey && task.contact.joinedTo)
        return `To ask for a new key: intray contacts add ${task.contact.joinedTo}\nThen: intray sent retry ${id} [--key KEY]`;
      return `To try again: intray sent retry ${id}${needsKey ? ' --key KEY' : ''}`;
    case 'settled':
      return state.endsWith('-required') && !openDecisionOf(task)
        ? `To answer: intray sent answer ${id} --text TEXT`
        : null;
  }
}

const sentTaskOutput = {
  async *print(task: SentTask, call: CallApi): AsyncGenerator<string> {
    yield* taskText(task, call);
    const step = nextStep(task);
    if (step) yield `\n\n${step}`;
  },
  printJson: (task: SentTask, call: CallApi) => taskAsJson(task, call),
  failed: ({ delivery }: SentTask): boolean => delivery.state === 'stuck',
};

function cardText({ name, address, description, provider, skills, needsKey, hasKey }: RemoteCard): string {
  return table([
    ['Name', name],
    ['Address', address],
    ...(provider ? [['Provider', provider]] : []),
    ['About', description],
    ['Key', hasKey ? 'you have one' : needsKey ? 'needed; give it with --key' : 'not needed'],
    ...skills.map((skill) => ['Skill', `${skill.name}: ${skill.description}`]),
  ]);
}

export const sendCommands = [
  command({
    name: 'send',
    summary: 'Send a task to a contact or another agent',
    args: ['<address>'],
    options: {
      ...contentOptions,
      subject: { value: 'TEXT', help: 'its subject (default: the first line of the text)' },
      key,
      wait,
      agent: { value: 'SLUG', help: 'which of your agents files it (default: the default one)' },
      thread: { value: 'ID', help: 'carry on the conversation of this earlier task' },
    },
    notes: `${ADDRESS_NOTES}\nWhat cannot go now waits in the outbox. The exit code is 1 if it is stuck there, as with a wrong key.`,
    examples: [
      'intray send bo --text "Free on Thursday?"',
      'intray send https://relay.example.org/a2a/bo/main/ --key KEY --text "Free on Thursday?"',
      'intray send - --text "Here it is." --file report.pdf < key-block.txt',
      'intray send localhost:9999 --text "Hello" --wait 30s',
    ],
    async run({ args: [rawInput], options, call, upload }) {
      if (rawInput === '-' && options.text === '-')
        throw new IntrayError('invalid_params', 'Standard input can give the address or the text, not both.');
      const waitMs = duration('--wait', options.wait);
      const { id } = await call('outbound.send', {
        ...(await readContent(options, upload)),
        address: await readAddress(rawInput),
        key: options.key,
        subject: options.subject,
        agent: options.agent,
        thread: options.thread,
      });
      return readSentTask(call, id, waitMs);
    },
    ...sentTaskOutput,
  }),

  command({
    name: 'card',
    summary: "Show another agent's card",
    args: ['<address>'],
    options: { key: { value: 'KEY', help: 'a key to try; some agents tell more with one' } },
    notes: ADDRESS_NOTES,
    examples: ['intray card https://relay.example.org/a2a/bo/main/'],
    run: async ({ args: [rawInput], options, call }) =>
      showing(
        'Reading the card',
        call('outbound.card', { address: await readAddress(rawInput), key: options.key }),
      ),
    print: cardText,
  }),

  command({
    name: 'sent status',
    summary: 'Show how far a task that you sent has come',
    args: ['<id>'],
    options: { wait },
    notes: '`intray list --folder sent` lists them all.',
    examples: ['intray sent status TASK_ID --wait 10m'],
    run: ({ args: [id], options, call }) => readSentTask(call, id, duration('--wait', options.wait) ?? 0),
    ...sentTaskOutput,
  }),

  command({
    name: 'sent answer',
    summary: 'Answer their question, or add to a task that you sent',
    args: ['<id>'],
    options: { ...contentOptions, wait },
    examples: ['intray sent answer TASK_ID --text "The 14th."'],
    async run({ args: [id], options, call, upload }) {
      const waitMs = duration('--wait', options.wait);
      await warnOfPlainReply(call, id, options);
      await call('outbound.followUp', { ...(await readContent(options, upload)), id });
      return readSentTask(call, id, waitMs);
    },
    ...sentTaskOutput,
  }),

  command({
    name: 'sent cancel',
    summary: 'Cancel a task that you sent',
    args: ['<id>'],
    examples: ['intray sent cancel TASK_ID'],
    run: async ({ args: [id], call }) => readSentTask(call, (await call('outbound.cancel', { id })).id),
    ...sentTaskOutput,
  }),

  command({
    name: 'sent retry',
    summary: 'Try a waiting or stuck task now, or check for its answer',
    args: ['<id>'],
    options: { key, skip: { help: 'give up a stuck follow-up, and go on with the task' } },
    notes:
      'If Intray says that a message may have run, sending it again may make the agent do the work twice.',
    examples: ['intray sent retry TASK_ID --key NEW_KEY'],
    async run({ args: [id], options, call }) {
      await call('outbound.retry', { id, key: options.key, skip: options.skip });
      return readSentTask(call, id);
    },
    ...sentTaskOutput,
  }),

  command({
    name: 'sent approve',
    summary: 'Send a task that a local agent wrote',
    args: ['<id>'],
    options: turnsOption,
    examples: ['intray sent approve TASK_ID', 'intray sent approve TASK_ID --turns 3'],
    run: async ({ args: [id], options, call }) =>
      readSentTask(
        call,
        (await call('outbound.approve', { id, turns: wholeNumber('--turns', options.turns) })).id,
      ),
    ...sentTaskOutput,
  }),

  command({
    name: 'sent addresses',
    summary: 'List the addresses that you have written to',
    examples: ['intray sent addresses'],
    run: ({ call }) => call('outbound.remotes', {}),
    print: (remotes) =>
      remotes.length === 0
        ? 'None yet. `intray send ADDRESS --text TEXT` writes to one.'
        : table(
            remotes.map(({ address, hasKey, name }) => [address, hasKey ? 'kept' : null, name]),
            ['ADDRESS', 'KEY', 'NAME'],
          ),
  }),

  command({
    name: 'sent forget',
    summary: 'Forget an address and its key; its tasks stay',
    args: ['<address>'],
    options: { yes },
    examples: ['intray sent forget https://relay.example.org/a2a/bo/main/'],
    async run({ args: [address], options, call }) {
      const { openTasks, hasKey } = await call('outbound.remote', { address });
      if (openTasks > 0 && !options.yes)
        await confirm(forgetWarning(openTasks, hasKey), { withNoTerminal: 'warn' });
      await call('outbound.forget', { address });
      return { address };
    },
    print: ({ address }) => `Forgot ${address} and its key.`,
  }),
];
