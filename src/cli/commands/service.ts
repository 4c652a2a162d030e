import type { CallApi } from '../../contract/api.ts';
import { type Pause, PAUSES, restorePauses } from '../../contract/pauses.ts';
import type { RelayStatus } from '../../contract/relay.ts';
import type { Status } from '../../contract/settings.ts';
import { OUT_OF_REACH, RESUME_HINT } from '../../shared/owner-text.ts';
import { command } from '../command.ts';
import { stopOnSignal } from '../signals.ts';
import { counted, table } from '../terminal.ts';

export function describeRelay({
  state,
  url,
  roundTripMs,
  problem,
  behind,
  backlog,
  outOfReach,
  unpublished,
}: RelayStatus): string {
  if (state === 'none') return problem ?? 'none';
  if (behind) return `${problem} ${RESUME_HINT}`;
  if (outOfReach) return `not connected to ${url}: ${problem ?? 'It has not answered.'} ${OUT_OF_REACH}`;
  if (state === 'connecting') return problem ? `not connected to ${url}: ${problem}` : `connecting to ${url}`;
  return [
    `connected to ${url}${roundTripMs === null ? '' : ` (${Math.round(roundTripMs)} ms)`}`,
    ...(backlog ? [`collecting held mail, ${backlog.done} of ${backlog.total}`] : []),
    unpublished > 0 ? `${counted(unpublished, 'change')} not yet with it` : 'it has your latest replies',
  ].join('; ');
}

interface StatusAndPauses extends Status {
  pauses: { name: Pause; byRestore: boolean }[];
}

const PAUSE_WORDS: Record<Pause, { what: string; resume: string }> = {
  respondersPaused: { what: 'responders', resume: 'intray responder resume' },
  webhooksPaused: { what: 'webhooks and the outbox', resume: 'intray webhooks resume' },
};

/** An owner with no window has no banner to say that something is paused. */
async function readStatus(call: CallApi): Promise<StatusAndPauses> {
  const [status, settings] = await Promise.all([call('status.get', {}), call('settings.get', {})]);
  const restored = restorePauses(settings);
  const paused = PAUSES.filter((name) => settings[name]);
  return { ...status, pauses: paused.map((name) => ({ name, byRestore: restored.includes(name) })) };
}

function printStatus({ address, publicAddress, relay, web, home, pauses }: StatusAndPauses): string {
  return table([
    ['Address', address],
    ['Public address', publicAddress ?? 'none; `intray connect` gives you one through a relay'],
    ['Relay', describeRelay(relay)],
    ...(web ? [['Devices', web.problem ?? web.url]] : []),
    ...pauses.map(({ name, byRestore }) => {
      const { what, resume } = PAUSE_WORDS[name];
      return ['Paused', `${what}, until you run \`${byRestore ? 'intray resume' : resume}\``];
    }),
    ['Data folder', home],
  ]);
}

export const serviceCommands = [
  command({
    name: 'serve',
    summary: 'Run the service with no window',
    options: {
      port: { value: 'N', help: 'the port of the local address, kept for later starts (or INTRAY_PORT)' },
      handle: { value: 'NAME', help: 'your name in the address, kept for later starts (or INTRAY_HANDLE)' },
      acceptHooksOn: {
        value: 'DEVICE_ID',
        help: "let this paired device accept hooks' requests from now on",
      },
    },
    examples: ['intray serve --handle ana --port 4100'],
    async run({ options }) {
      const { serviceOptionsFromEnv, startService } = await import('../../service/service.ts');
      const service = await startService({
        ...serviceOptionsFromEnv(process.env, options),
        acceptHooksOn: options.acceptHooksOn,
        onLongUpgrade: (notice) => process.stderr.write(`${notice}\n`),
        cliCommand: {
          command: process.execPath,
          args: process.argv.slice(1, 2),
          ...(process.versions.electron && { env: { ELECTRON_RUN_AS_NODE: '1' } }),
        },
      });
      stopOnSignal(() => service.stop());
      return readStatus((name, input) => service.call({ kind: 'owner' }, name, input));
    },
    print: (status) =>
      `${printStatus(status)}\n\nIntray is running; Ctrl-C stops it. In another terminal, \`intray keys create NAME\` lets a caller in.`,
  }),

  command({
    name: 'status',
    summary: 'Show your address and the state of the relay',
    examples: ['intray status --json'],
    run: ({ call }) => readStatus(call),
    print: printStatus,
  }),
];
