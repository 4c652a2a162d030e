import { formatBytes } from '../../shared/limits.ts';
import { command } from '../command.ts';
import { cleanHandle, readServeOptions, serveOptions, whereOptions } from '../relay-options.ts';
import { move, operate } from '../relay-store.ts';
import { stopOnSignal } from '../signals.ts';
import { showing, table, when } from '../terminal.ts';
import { invitationCommands } from './relay-invitations.ts';

export const operatorCommands = [
  command({
    name: 'relay serve',
    summary: 'Run a relay',
    options: { ...serveOptions, quiet: { help: 'log only warnings and errors' } },
    notes: 'It speaks plain HTTP, so put a proxy that ends TLS in front. Logs go to stderr, as JSON lines.',
    examples: [
      'intray relay serve --port 8080 --public-url https://relay.example.org --data /var/lib/intray-relay',
      'intray relay serve --data ./relay --operator "The chess club" --operator-contact relay@example.org',
      'intray relay serve --port 8080 --data ./relay --limit held-messages=500 --limit held-bytes=64MB',
      'intray relay serve --public-url https://relay.example.org --nats tls://nats.internal --nats-monitor nats.internal:8222',
    ],
    async run({ options }) {
      const [{ startRelay }, { relayLog }] = await Promise.all([
        import('../../relay/relay.ts'),
        import('../../relay/log.ts'),
      ]);
      const { stop, ...addresses } = await startRelay({
        ...(await readServeOptions(options)),
        log: relayLog(process.stderr, options.quiet ? 'warn' : 'info'),
      });
      stopOnSignal(stop);
      return addresses;
    },
    print: ({ url, publicUrl, metricsUrl }) =>
      `${table([
        ['Listening on', url],
        ['Public address', publicUrl],
        ['Metrics', metricsUrl ?? 'off'],
      ])}\n\nThe relay is running; Ctrl-C stops it. \`intray relay invite\` lets an owner in.`,
  }),

  ...invitationCommands,

  command({
    name: 'relay list',
    summary: "List the relay's handles, and the mail that it holds for each",
    options: whereOptions,
    examples: ['intray relay list --data /var/lib/intray-relay'],
    run: ({ options }) => operate(options, 'existing', ({ listHandles }, cluster) => listHandles(cluster)),
    print: (handles) =>
      handles.length === 0
        ? 'No handle has been claimed. `intray relay invite` lets an owner in.'
        : table(
            handles.map(({ id, state, heldMessages, heldBytes, lastSeenAt }) => [
              id,
              state,
              heldMessages,
              formatBytes(heldBytes),
              state === 'connected' ? 'now' : when(lastSeenAt),
            ]),
            ['HANDLE', 'STATE', 'HELD', 'SIZE', 'LAST SEEN'],
          ),
  }),

  ...(['suspend', 'resume'] as const).map((verb) =>
    command({
      name: `relay ${verb}`,
      summary:
        verb === 'suspend' ? 'Turn away a handle and its callers, and keep its mail' : 'Lift a suspension',
      args: ['<handle>'],
      options: whereOptions,
      examples: [`intray relay ${verb} ana --data /var/lib/intray-relay`],
      async run({ args: [rawInput], options }) {
        const handle = await cleanHandle(rawInput);
        return operate(options, 'existing', ({ setSuspended }, cluster) =>
          setSuspended(cluster, handle, verb === 'suspend'),
        );
      },
      print: ({ id }) =>
        verb === 'suspend'
          ? `${id} is suspended.`
          : `${id} works again. Its laptop connects within a minute.`,
    }),
  ),

  command({
    name: 'relay remove',
    summary: 'Delete all that the relay has of a handle, and free the name',
    args: ['<handle>'],
    options: { ...whereOptions, force: { help: 'delete mail that its owner has not collected, too' } },
    examples: ['intray relay remove ana --data /var/lib/intray-relay'],
    async run({ args: [rawInput], options }) {
      const handle = await cleanHandle(rawInput);
      const { id } = await operate(options, 'existing', ({ removeHandle }, cluster) =>
        removeHandle(cluster, handle, options.force),
      );
      return { id };
    },
    print: ({ id }) => `${id} is removed, and the name is free.`,
  }),

  command({
    name: 'relay move',
    summary: "Copy a stopped relay's data folder into NATS, to run it on several nodes",
    options: whereOptions,
    notes:
      'It reads back all that it writes, and leaves the folder as it was. If it is cut short, run it again.',
    examples: [
      'intray relay move --data /var/lib/intray-relay --nats tls://nats.internal --nats-monitor nats.internal:8222',
    ],
    run: ({ options }) => showing('Copying into NATS', move(options)),
    print: ({ handles, invitations, heldMessages, heldBytes }) =>
      `${table([
        ['Handles', handles],
        ['Invitations', invitations],
        ['Held messages', `${heldMessages} (${formatBytes(heldBytes)})`],
      ])}\n\nAll of it is in NATS. Start the nodes with --nats and the same --public-url, and do not serve the folder again.`,
  }),
];
