// The owner's commands for a relay. The operator's are in relay-operator.ts.
import { command } from '../command.ts';
import { showing, table } from '../terminal.ts';
import { operatorCommands } from './relay-operator.ts';

export const relayCommands = [
  command({
    name: 'connect',
    summary: 'Get a public address from a relay, which holds your mail while you are away',
    args: ['<link>'],
    options: {
      handle: { value: 'NAME', help: 'the handle to take, which is fixed while you use the relay' },
      invite: { value: 'CODE', help: "an invitation's code, with the relay's address in place of the link" },
    },
    notes:
      'To go back to a relay that you have left, its address is enough. That is https, unless you write http:// for a relay on this computer.',
    examples: [
      'intray connect "https://relay.example.org/join#invite_3f9c…" --handle ana',
      'intray connect relay.example.org --invite invite_3f9c…',
    ],
    async run({ args: [url], options: { handle, invite }, call }) {
      if (handle !== undefined) await call('settings.set', { handle, handleChosen: true });
      await showing('Connecting', call('relay.connect', { url, invite }));
      return call('status.get', {});
    },
    print: ({ publicAddress }) =>
      `Connected. Your public address is ${publicAddress}\nKeys that you have given out work there too. \`intray doctor\` tests it.`,
  }),

  command({
    name: 'disconnect',
    summary: 'Collect what your relay holds, and leave it',
    options: { force: { help: 'leave a relay that cannot be reached, and give up any mail that it holds' } },
    examples: ['intray disconnect'],
    async run({ options: { force }, call }) {
      await showing('Collecting held mail and leaving', call('relay.leave', { force }));
      return call('status.get', {});
    },
    print: ({ address, publicAddress }) =>
      `You have no relay now. Your address is ${publicAddress ?? address}`,
  }),

  command({
    name: 'doctor',
    summary: 'Test the database, the disk, your addresses and the relay, and name what is broken',
    examples: ['intray doctor'],
    run: ({ call }) => showing('Testing', call('doctor.run', {})),
    print: (checks) =>
      table(
        checks.map(({ name, ok, detail, hint = '' }) => [ok ? 'ok' : 'BROKEN', name, `${detail} ${hint}`]),
      ),
    failed: (checks) => checks.some(({ ok }) => !ok),
  }),

  ...operatorCommands,
];
