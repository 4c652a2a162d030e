import { IntrayError } from '../../shared/errors.ts';
import type { Settings } from '../../contract/settings.ts';
import { dayLimitWarning } from '../../shared/owner-text.ts';
import { command } from '../command.ts';
import { confirm, yes } from '../confirm.ts';
import { table } from '../terminal.ts';
import { hyphenated, oneOf, wholeNumber } from '../values.ts';

type Reader = (name: string, rawInput: string) => string | number | boolean | null;

const text: Reader = (_name, rawInput) => rawInput.trim();
const onOrOff: Reader = (name, rawInput) =>
  ['on', 'yes', 'true'].includes(oneOf(name, rawInput, ['on', 'off', 'yes', 'no', 'true', 'false']));
const orNone =
  (reader: Reader): Reader =>
  (name, rawInput) =>
    /^\s*(?:none|off|null)?\s*$/i.test(rawInput) ? null : reader(name, rawInput);

const SETTINGS = {
  handle: [text, 'your name in the address'],
  publicUrl: [orNone(text), 'the base of your own tunnel or LAN address'],
  host: [text, 'where the endpoint listens, from the next start'],
  port: [wholeNumber, 'its port, from the next start'],
  trustProxy: [onOrOff, "take a caller's address from your proxy's X-Forwarded-For"],
  webPort: [orNone(wholeNumber), 'serve paired devices on this loopback port; 0 takes a free one'],
  webUrl: [orNone(text), 'your own HTTPS address for that port'],
  pingUrl: [orNone(text), 'an ntfy topic that is told when something waits'],
  pingDetails: [onOrOff, 'put the sender and subject in a ping'],
  doorClosed: [onOrOff, 'refuse every new anonymous task'],
  unansweredDays: [wholeNumber, 'an unanswered task expires after this long'],
  requestDays: [wholeNumber, 'a task in Requests expires after this long'],
  retentionDays: [orNone(wholeNumber), 'finished tasks are deleted after this long'],
  failedCredentialsPerMinute: [wholeNumber, 'bad keys before further ones must wait; 0 is no limit'],
  respondersPaused: [onOrOff, 'start no responder'],
  webhooksPaused: [onOrOff, 'hold webhooks and the outbox'],
  notifications: [onOrOff, 'desktop notifications'],
  quietHours: [orNone(text), 'when notifications wait, as 22:00-07:00, with a time zone if you like'],
  theme: [(name, rawInput) => oneOf(name, rawInput, ['system', 'light', 'dark']), 'system, light or dark'],
  updateFeed: [orNone(text), 'where the packaged app looks for updates'],
} satisfies Partial<Record<keyof Settings, [Reader, string]>>;

type Name = keyof typeof SETTINGS;
const NAMES = Object.keys(SETTINGS) as Name[];

const bare = (name: string): string => name.replaceAll(/[\s_-]/g, '').toLowerCase();

const withoutPassword = (value: string | number): string =>
  String(value).replace(/^(\w+:\/\/[^/:@]*:)[^/]+@/, '$1…@');

function printSettings(settings: Settings): string {
  return table(
    NAMES.map((name) => {
      const value = settings[name];
      const shown = typeof value === 'boolean' ? (value ? 'on' : 'off') : withoutPassword(value ?? 'none');
      return [hyphenated(name), shown, SETTINGS[name][1]];
    }),
  );
}

export const settingsCommands = [
  command({
    name: 'settings list',
    summary: 'Show every setting and what it does',
    examples: ['intray settings list'],
    run: ({ call }) => call('settings.get', {}),
    print: printSettings,
  }),

  command({
    name: 'settings set',
    summary: 'Change a setting',
    args: ['<name>', '<value>'],
    options: { yes },
    notes: 'A lower day limit that would fail or erase tasks at once says how many, and asks.',
    examples: [
      'intray settings set public-url https://inbox.example.org',
      'intray settings set door-closed on',
      'intray settings set retention-days none',
    ],
    async run({ args: [rawName, value], options, call }) {
      const name = NAMES.find((one) => bare(one) === bare(rawName));
      if (!name)
        throw new IntrayError(
          'invalid_params',
          `There is no setting "${rawName}". There are: ${NAMES.map(hyphenated).join(', ')}.`,
        );
      const read: Reader = SETTINGS[name][0];
      const change = { [name]: read(hyphenated(name), value) };
      const warning = dayLimitWarning(await call('settings.previewDayLimits', change));
      if (warning && !options.yes) await confirm(warning, { withNoTerminal: 'refuse' });
      return call('settings.set', change);
    },
    print: printSettings,
  }),
];
