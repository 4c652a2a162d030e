// The options of the relay operator's commands.
import { KB, MB } from '../shared/limits.ts';
import { IntrayError } from '../shared/errors.ts';
import type { RelayLimits } from '../relay/limits.ts';
import type { Where } from '../relay/store/open.ts';
import type { RelayOptions } from '../relay/relay.ts';
import type { Invocation } from './command.ts';
import { natsOptions, readNatsOptions, readNatsOptionsForMail } from './nats-options.ts';
import { pathFrom } from './paths.ts';
import { hyphenated, oneOf, wholeNumber } from './values.ts';

const DEFAULT_PORT = 8080;
const UNITS: Record<string, number> = { '': 1, b: 1, kb: KB, mb: MB, gb: 1024 * MB };

export const whereOptions = {
  data: { value: 'DIR', help: "the relay's data folder (or INTRAY_RELAY_DATA)" },
  ...natsOptions,
} as const;

export const serveOptions = {
  port: { value: 'N', help: `the port to listen on (default ${DEFAULT_PORT})` },
  host: { value: 'IP', help: 'the address to listen on (default 127.0.0.1)' },
  publicUrl: { value: 'URL', help: 'the https address at which callers and laptops reach it' },
  operator: { value: 'NAME', help: 'who runs it, for its front page' },
  operatorContact: { value: 'ADDRESS', help: 'an email or web address at which to ask for an invitation' },
  ...whereOptions,
  hostPerHandle: { help: 'serve each handle at its own host too, such as ana.relay.example.org' },
  trustProxy: { help: "take callers' addresses from the X-Forwarded-For of your own proxy" },
  metricsPort: { value: 'N', help: 'serve Prometheus metrics on this private port' },
  metricsHost: { value: 'IP', help: 'the address of that port (default 127.0.0.1)' },
  limit: {
    value: 'NAME=N',
    many: true,
    help: 'change a limit, such as held-messages=500 or held-bytes=64MB',
  },
} as const;

type Given<Options> = Invocation<[], Options>['options'];
export type WhereOptions = Given<typeof whereOptions>;

export function readFolder(options: WhereOptions): string {
  const data = options.data ?? process.env.INTRAY_RELAY_DATA;
  if (data?.trim()) return pathFrom(data);
  throw new IntrayError(
    'invalid_params',
    "Name the relay's data folder with --data DIR, or set INTRAY_RELAY_DATA.",
  );
}

export function readWhere(options: WhereOptions, readNats = readNatsOptions): Where {
  const nats = readNats(options);
  return nats ? { nats } : { data: readFolder(options) };
}

function readLimits(rawInput: string[], defaults: RelayLimits): Partial<RelayLimits> {
  const names = new Map(Object.keys(defaults).map((name) => [hyphenated(name), name]));
  const entries = rawInput.map((setting) => {
    const [name = '', value = ''] = setting.split('=');
    const known = oneOf('--limit', name, [...names.keys()]);
    const [, amount, unit = ''] = /^\s*(\d{1,15})\s*([a-z]*)\s*$/.exec(value.toLowerCase()) ?? [];
    const isSize = known.endsWith('bytes');
    const number = Number(amount) * ((isSize || unit === '' ? UNITS[unit] : undefined) ?? Number.NaN);
    if (Number.isSafeInteger(number)) return [names.get(known), number];
    throw new IntrayError(
      'invalid_params',
      `--limit ${known} takes a whole number${isSize ? ' or a size such as 64MB' : ''}, not "${value}".`,
    );
  });
  return Object.fromEntries(entries) as Partial<RelayLimits>;
}

function readPort(flag: string, rawInput: string | undefined): number | undefined {
  const port = wholeNumber(flag, rawInput);
  if (port === undefined || port <= 65_535) return port;
  throw new IntrayError('invalid_params', `${flag} takes a number from 0 to 65535, not ${port}.`);
}

export async function readServeOptions(
  options: Given<typeof serveOptions>,
): Promise<Omit<RelayOptions, 'log'>> {
  const [{ baseUrl }, { parseInput }, { RELAY_LIMITS }] = await Promise.all([
    import('../contract/names.ts'),
    import('../shared/parse-input.ts'),
    import('../relay/limits.ts'),
  ]);
  const { host, hostPerHandle, trustProxy, metricsHost = '127.0.0.1' } = options;
  const metricsPort = readPort('--metrics-port', options.metricsPort);
  return {
    ...readWhere(options, readNatsOptionsForMail),
    host,
    port: readPort('--port', options.port) ?? DEFAULT_PORT,
    publicUrl: parseInput(baseUrl.optional(), options.publicUrl, '--public-url'),
    operator: { name: options.operator?.trim(), contact: options.operatorContact?.trim() },
    hostPerHandle,
    trustProxy,
    metrics: metricsPort === undefined ? undefined : { host: metricsHost, port: metricsPort },
    limits: readLimits(options.limit, RELAY_LIMITS),
  };
}

export async function cleanHandle(rawInput: string): Promise<string> {
  const [{ slug }, { parseInput }] = await Promise.all([
    import('../contract/names.ts'),
    import('../shared/parse-input.ts'),
  ]);
  return parseInput(slug, rawInput, 'handle');
}
