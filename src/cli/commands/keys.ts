import type { Key } from '../../contract/contacts.ts';
import { SECOND } from '../../shared/clock.ts';
import { command } from '../command.ts';
import { table, when } from '../terminal.ts';
import { newKeyText, readContactLimits, contactLimitOptions } from '../contact-options.ts';
import { duration } from '../values.ts';

const agent = { value: 'SLUG', help: 'which of your agents (default: the default one)' } as const;
const expires = { value: 'TIME', help: 'the key stops working after this long, such as 90d' } as const;

function expiryFrom(rawInput: string | undefined): number | null | undefined {
  if (rawInput === undefined) return undefined;
  return /^\s*never\s*$/i.test(rawInput) ? null : Date.now() + duration('--expires', rawInput);
}

function stateOf({ revokedAt, expiresAt }: Key): string {
  if (revokedAt !== null) return 'revoked';
  if (expiresAt === null) return 'works';
  return expiresAt > Date.now() ? `works until ${when(expiresAt)}` : 'expired';
}

export const keyCommands = [
  command({
    name: 'keys create',
    summary: 'Make a contact and their key, and print what to give them',
    args: ['<name>'],
    options: {
      agent,
      screened: { help: 'their tasks land in Requests' },
      addKey: { help: 'give a contact of this name one more key' },
      expires,
      ...contactLimitOptions,
    },
    examples: ['intray keys create bo', 'intray keys create "Build bot" --sends-per-minute 0 --expires 90d'],
    run: ({ args: [name], options, call }) =>
      call('keys.create', {
        name,
        agent: options.agent,
        screened: options.screened,
        addKey: options.addKey,
        expiresAt: expiryFrom(options.expires),
        ...readContactLimits(options),
      }),
    print: newKeyText,
  }),

  command({
    name: 'keys list',
    summary: 'List keys',
    examples: ['intray keys list'],
    run: ({ call }) => call('keys.list', {}),
    print: (keys) =>
      keys.length === 0
        ? 'No keys yet. `intray keys create NAME` makes one.'
        : table(
            keys.map((key) => [
              key.id,
              `${key.prefix}…`,
              key.agent,
              when(key.lastUsedAt),
              stateOf(key),
              key.name,
            ]),
            ['ID', 'KEY', 'AGENT', 'LAST USED', 'STATE', 'CONTACT'],
          ),
  }),

  command({
    name: 'keys rotate',
    summary: 'Replace a key; its contact keeps their tasks',
    args: ['<id>'],
    options: {
      grace: { value: 'TIME', help: 'how long the old key still works (default: not at all)' },
      expires: {
        value: 'TIME',
        help: 'how long the new key works, or never (default: as long as the old one was given)',
      },
    },
    examples: ['intray keys rotate KEY_ID --grace 1d'],
    run: ({ args: [id], options, call }) =>
      call('keys.rotate', {
        id,
        graceSeconds: Math.ceil((duration('--grace', options.grace) ?? 0) / SECOND),
        expiresAt: expiryFrom(options.expires),
      }),
    print: newKeyText,
  }),

  command({
    name: 'keys revoke',
    summary: 'Stop a key from working',
    args: ['<id>'],
    examples: ['intray keys revoke KEY_ID'],
    run: ({ args: [id], call }) => call('keys.revoke', { id }),
    print: ({ prefix, name }) => `Revoked ${prefix}…, a key of ${name}.`,
  }),

  command({
    name: 'token',
    summary: 'Print a short-lived token to call your own address with',
    options: { agent, expires: { value: 'TIME', help: 'how long it works (default 15m, at most 1d)' } },
    examples: ['curl -H "Authorization: Bearer $(intray token)" YOUR_ADDRESS/tasks'],
    run({ options, call }) {
      const ms = duration('--expires', options.expires);
      return call('keys.ownerToken', { agent: options.agent, seconds: ms && Math.ceil(ms / SECOND) });
    },
    print: ({ token }) => token,
  }),
];
