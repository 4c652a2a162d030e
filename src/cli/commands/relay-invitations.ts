// The operator's commands that let owners in.
import { DAY } from '../../shared/clock.ts';
import { IntrayError } from '../../shared/errors.ts';
import { command } from '../command.ts';
import { cleanHandle, whereOptions } from '../relay-options.ts';
import { operate } from '../relay-store.ts';
import { counted, table, when } from '../terminal.ts';
import { duration, wholeNumber } from '../values.ts';

const INVITATION_MS = 7 * DAY;

function readUses(rawInput: string | undefined, handle: string | null): number {
  const uses = wholeNumber('--uses', rawInput) ?? 1;
  if (uses === 0) throw new IntrayError('invalid_params', '--uses takes a number of at least 1.');
  if (uses > 1 && handle !== null)
    throw new IntrayError(
      'invalid_params',
      'Only one owner can have a handle, so give --handle or --uses, not both.',
    );
  return uses;
}

export const invitationCommands = [
  command({
    name: 'relay invite',
    summary: 'Make an invitation: a link with which one owner, or several, can claim a handle',
    options: {
      ...whereOptions,
      handle: { value: 'NAME', help: 'the only handle that it can claim' },
      uses: { value: 'N', help: 'how many owners can join with it (default 1)' },
      expires: { value: 'TIME', help: 'how long it can be used (default 7d)' },
    },
    examples: [
      'intray relay invite --data /var/lib/intray-relay --handle ana --expires 2d',
      'intray relay invite --data /var/lib/intray-relay --uses 50 --expires 30d',
    ],
    async run({ options }) {
      const handle = options.handle === undefined ? null : await cleanHandle(options.handle);
      const uses = readUses(options.uses, handle);
      const lastsMs = duration('--expires', options.expires) ?? INVITATION_MS;
      return operate(options, 'create', ({ invite }, cluster) =>
        invite(cluster, { handle, uses, lastsMs, now: Date.now() }),
      );
    },
    print({ id, link, code, handle, uses, expiresAt }) {
      const terms = `It works ${uses === 1 ? 'once' : `for ${uses} owners`}${handle ? `, for the handle ${handle},` : ''} until ${when(expiresAt)}.`;
      const use = link
        ? `Paste it in Intray's Settings, or run:\n  intray connect "${link}"`
        : `This relay has not been served yet, so its address is not known and this is a code, not a link. Once it is, run:\n  intray connect RELAY_ADDRESS --invite ${code}`;
      return `${link ?? code}\n\n${terms} ${use}\nTo take it back, run \`intray relay withdraw ${id}\`.`;
    },
  }),

  command({
    name: 'relay invitations',
    summary: 'List the invitations that still work',
    options: whereOptions,
    examples: ['intray relay invitations --data /var/lib/intray-relay'],
    run: ({ options }) =>
      operate(options, 'existing', ({ invitations }, cluster) => invitations(cluster, Date.now())),
    print: (invitations) =>
      invitations.length === 0
        ? 'No invitation is open. `intray relay invite` makes one.'
        : table(
            invitations.map(({ id, used, uses, handle, expiresAt }) => [
              id,
              `${used} of ${uses}`,
              handle ?? 'any',
              when(expiresAt),
            ]),
            ['ID', 'USED', 'HANDLE', 'EXPIRES'],
          ),
  }),

  command({
    name: 'relay withdraw',
    summary: 'Stop an invitation from working, by its link, code or id',
    args: ['<invitation>'],
    options: whereOptions,
    examples: ['intray relay withdraw 5c1e09a7b3d2 --data /var/lib/intray-relay'],
    run: ({ args: [name], options }) =>
      operate(options, 'existing', ({ withdraw }, cluster) => withdraw(cluster, name)),
    print: ({ id, used }) =>
      `The invitation ${id} is withdrawn. ${used === 0 ? 'Nobody had used it.' : `${counted(used, 'owner')} had joined with it, and can stay.`}`,
  }),
];
