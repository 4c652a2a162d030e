import type { CallApi } from '../../contract/api.ts';
import type { Contact } from '../../contract/contacts.ts';
import type { Candidate } from '../../contract/introductions.ts';
import { SECOND } from '../../shared/clock.ts';
import { LIMITS } from '../../shared/limits.ts';
import { command } from '../command.ts';
import { confirm, yes } from '../confirm.ts';
import { connectionText, lookAlikeText } from '../connection-text.ts';
import { harmless, showing, table, when } from '../terminal.ts';
import { textOrInput } from '../text.ts';
import { duration } from '../values.ts';

/** Long enough for two inboxes that are both awake. The service carries on after the command exits. */
const CONNECT_MS = 5 * SECOND;

const terms = {
  name: { value: 'NAME', help: 'what to call them (default: their handle)' },
  screened: { help: 'send their tasks to Requests' },
} as const;
const agent = { value: 'SLUG', help: 'which of your agents (default: the default one)' } as const;
const key = { value: 'KEY', help: 'a key that they gave you' } as const;

/** Follows the introduction for a moment. */
async function connecting(call: CallApi, { id }: Contact, { lookAlikes }: Candidate): Promise<Contact> {
  const others = lookAlikes.filter((other) => other.id !== id);
  if (others.length > 0) process.stderr.write(`${harmless(lookAlikeText(others))}\n`);
  return showing('Connecting', call('contacts.wait', { id, ms: CONNECT_MS }));
}

const connectionOutput = {
  print: connectionText,
  failed: ({ connection }: Contact): boolean =>
    connection?.state === 'failed' || connection?.state === 'declined',
};

export const introductionCommands = [
  command({
    name: 'contacts add',
    summary: 'Connect with another inbox, so that each of you can write to the other',
    args: ['<address-or-invitation>'],
    options: {
      note: {
        value: 'TEXT',
        help: `say who you are, in up to ${LIMITS.introductionNoteCharacters} characters`,
      },
      ...terms,
      key,
      agent,
    },
    notes:
      "An invitation connects at once. With an address, they get a request to accept. A contact's name asks them again.\nWith - it is read from standard input. The exit code is 1 if it was declined or failed.",
    examples: [
      'intray contacts add "https://relay.example.org/a2a/bo/main/#connect=CODE"',
      'intray contacts add @bo --note "We met on Tuesday."',
    ],
    async run({ args: [given], options, call }) {
      const pasted = { address: await textOrInput(given), key: options.key, agent: options.agent };
      const preview = await call('contacts.preview', pasted);
      if (preview.isOneWay && preview.kind !== 'key')
        process.stderr.write(
          'You have no public address, so only one direction can work: you can write to them, and they can answer. `intray connect` gets you one.\n',
        );
      return connecting(
        call,
        await showing('Reading their card', call('contacts.add', { ...options, ...pasted })),
        preview,
      );
    },
    ...connectionOutput,
  }),

  command({
    name: 'contacts accept',
    summary: 'Accept a request to connect',
    args: ['<task-id>'],
    options: terms,
    notes:
      '`intray list --folder requests` shows the requests. Keys are swapped only once the address has confirmed it.',
    examples: ['intray contacts accept TASK_ID'],
    async run({ args: [id], options, call }) {
      const candidate = await call('contacts.request', { id });
      return connecting(call, await call('contacts.accept', { id, ...options }), candidate);
    },
    ...connectionOutput,
  }),

  command({
    name: 'contacts decline',
    summary: 'Decline a request to connect',
    args: ['<task-id>'],
    options: { block: { help: 'also decline every later request from its address' } },
    examples: ['intray contacts decline TASK_ID --block'],
    async run({ args: [id], options: { block }, call }) {
      await call('contacts.decline', { id, block });
      return { id, blocked: block };
    },
    print: ({ blocked }) => (blocked ? 'Declined and blocked.' : 'Declined.'),
  }),

  command({
    name: 'contacts invite',
    summary: 'Make a link that connects whoever uses it, once',
    options: {
      ...terms,
      expires: { value: 'TIME', help: 'how long it lasts, up to 30d (default: 7d)' },
      agent,
    },
    examples: ['intray contacts invite', 'intray contacts invite --name bo --expires 1d'],
    run: ({ options: { expires, ...options }, call }) =>
      call('contacts.invite', { ...options, lastsMs: duration('--expires', expires) }),
    print: ({ link, expiresAt, isLocalOnly }) =>
      [
        `Send this link to one person. It works once, until ${when(expiresAt)}.`,
        ...(isLocalOnly
          ? ['You have no public address, so it works on this computer only. `intray connect` gets you one.']
          : []),
        `\n${link}`,
      ].join('\n'),
  }),

  command({
    name: 'contacts invitations',
    summary: 'List the invitations that have not been used',
    examples: ['intray contacts invitations'],
    run: ({ call }) => call('contacts.invitations', {}),
    print: (invitations) =>
      invitations.length === 0
        ? 'None is open. `intray contacts invite` makes one.'
        : table(
            invitations.map((each) => [each.id, each.agent, when(each.expiresAt), each.name]),
            ['ID', 'AGENT', 'EXPIRES', 'FOR'],
          ),
  }),

  command({
    name: 'contacts withdraw',
    summary: 'Withdraw an invitation',
    args: ['<id-or-link>'],
    examples: ['intray contacts withdraw INVITATION_ID'],
    async run({ args: [id], call }) {
      await call('contacts.withdraw', { id });
      return { id };
    },
    print: () => 'The link no longer works.',
  }),

  command({
    name: 'contacts join',
    summary: "Make an address that you write to a contact's own",
    args: ['<contact>', '<address>'],
    options: { key },
    notes: 'What you have sent there joins their history, and `intray send` then takes their name.',
    examples: ['intray contacts join bo https://relay.example.org/a2a/bo/main/'],
    run: async ({ args: [id, address], options, call }) =>
      call('contacts.join', { id, address: await textOrInput(address), key: options.key }),
    print: connectionText,
  }),

  command({
    name: 'contacts remove',
    summary: 'Remove a contact, which ends both directions; their tasks stay',
    args: ['<contact>'],
    options: { yes },
    examples: ['intray contacts remove bo'],
    async run({ args: [given], options, call }) {
      const { id, name } = await call('contacts.wait', { id: given, ms: 0 });
      if (!options.yes)
        await confirm(
          `Neither you nor ${name} will be able to write to the other, or collect an answer to an open task. Mail to them that has not gone is canceled.`,
          {
            withNoTerminal: 'warn',
          },
        );
      await call('contacts.remove', { id });
      return { id, name };
    },
    print: ({ name }) => `Removed ${name}.`,
  }),
];
