import type { Delivery } from '../../contract/webhooks.ts';
import { command } from '../command.ts';
import { indented, oneLine, showing, table, when } from '../terminal.ts';
import { collect, limitOption, oneOf } from '../values.ts';

const STATES = ['pending', 'delivered', 'dead', 'superseded'] as const;

function stateOf({ state, attempts, nextAttemptAt }: Delivery): string {
  if (state === 'pending')
    return attempts.length === 0 ? 'waiting to go' : `retrying at ${when(nextAttemptAt)}`;
  if (state === 'dead') return 'given up; `intray webhooks retry` sends it again';
  return state === 'superseded' ? 'no longer needed' : state;
}

function deliveryText(delivery: Delivery): string {
  const { id, taskId, taskState, subject, url, attempts } = delivery;
  const rows = [
    ['Task', `${taskId} (${taskState}) ${subject}`],
    ['To', url],
    ...attempts.map(({ at, durationMs, status, error }) => [
      'Tried',
      `${when(at)}, ${durationMs} ms: ${error ?? `HTTP ${status}`}`,
    ]),
  ];
  return `${oneLine(`${id}: ${stateOf(delivery)}`)}\n${indented(table(rows), '  ')}`;
}

const hostsText = (hosts: string[]): string =>
  hosts.length === 0
    ? 'Webhooks go only to public HTTPS addresses.'
    : `Besides public HTTPS addresses, webhooks may go to:\n${indented(hosts.join('\n'), '  ')}`;

export const webhookCommands = [
  command({
    name: 'webhooks log',
    summary: 'List webhook deliveries, each with its attempts',
    args: ['[task]'],
    options: { state: { value: 'STATE', help: `only those that are ${STATES.join(', ')}` }, ...limitOption },
    examples: ['intray webhooks log TASK_ID', 'intray webhooks log --state dead'],
    run({ args: [task], options, call }) {
      const state = oneOf('--state', options.state, STATES);
      return collect(options.limit, (paging) => call('webhooks.log', { ...paging, task, state }));
    },
    print: (deliveries) =>
      deliveries.map(deliveryText).join('\n\n') ||
      'No deliveries. One is made when a task with a webhook ends or asks a question.',
  }),

  command({
    name: 'webhooks retry',
    summary: 'Send a delivery now',
    args: ['<delivery>'],
    notes: 'This try comes on top of the scheduled ones. The exit code is 1 if the receiver did not take it.',
    examples: ['intray webhooks retry DELIVERY_ID'],
    run: ({ args: [id], call }) => showing('Sending', call('webhooks.retry', { id })),
    print: deliveryText,
    failed: ({ attempts }) => attempts.at(-1)?.error !== null,
  }),

  command({
    name: 'webhooks allow',
    summary: 'Let webhooks go to a private or plain-HTTP host',
    args: ['<host>'],
    notes: 'Give HOST:PORT, or HOST for every port. Any contact can then make this machine POST to it.',
    examples: ['intray webhooks allow localhost:8080'],
    run: ({ args: [host], call }) => call('webhooks.allow', { host }),
    print: hostsText,
  }),

  command({
    name: 'webhooks disallow',
    summary: 'Take a host off the list of allowed ones',
    args: ['<host>'],
    examples: ['intray webhooks disallow localhost:8080'],
    run: ({ args: [host], call }) => call('webhooks.disallow', { host }),
    print: hostsText,
  }),

  command({
    name: 'webhooks allowed',
    summary: 'List the private and plain-HTTP hosts that webhooks may go to',
    examples: ['intray webhooks allowed'],
    run: ({ call }) => call('webhooks.allowed', {}),
    print: hostsText,
  }),

  command({
    name: 'webhooks pause',
    summary: 'Hold all webhooks, and the tasks that you send',
    examples: ['intray webhooks pause'],
    run: async ({ call }) => ({
      paused: (await call('settings.set', { webhooksPaused: true })).webhooksPaused,
    }),
    print: () => 'Webhooks and the outbox are held until `intray webhooks resume`.',
  }),

  command({
    name: 'webhooks resume',
    summary: 'Send what was held by a pause or a restore',
    examples: ['intray webhooks resume'],
    run: async ({ call }) => ({
      paused: (await call('settings.set', { webhooksPaused: false })).webhooksPaused,
    }),
    print: () => 'Webhooks and the outbox are running.',
  }),
];
