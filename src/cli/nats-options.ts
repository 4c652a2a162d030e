// The options that put a relay on NATS.
import { DEFAULT_SHARDS, MOST_REPLICAS, MOST_SHARDS, type NatsOptions } from '../relay/store/nats/options.ts';
import type { Invocation } from './command.ts';
import { pathFrom } from './paths.ts';
import { misuse, wholeNumber } from './values.ts';

export const natsOptions = {
  nats: { value: 'URL', many: true, help: 'NATS servers, in place of a data folder (or INTRAY_RELAY_NATS)' },
  natsCreds: { value: 'FILE', help: 'a .creds file; a user and password, or a token, go in the URL' },
  natsCa: { value: 'FILE', help: "the authority that signed the NATS servers' certificates" },
  natsCert: { value: 'FILE', help: 'a client certificate for NATS' },
  natsKey: { value: 'FILE', help: "that certificate's key" },
  natsMonitor: {
    value: 'URL',
    many: true,
    help: "each server's monitoring port, to check that it flushes each write",
  },
  natsAllowUnflushed: { help: 'skip that check, though a power cut may then lose acknowledged mail' },
  natsReplicas: { value: 'N', help: 'copies of each stream, set at first use (default 3 on a cluster)' },
  natsShards: { value: 'N', help: `groups of streams, set at first use (default ${DEFAULT_SHARDS})` },
} as const;

function canDecode(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

/** The error does not quote the URL, since it may hold a password. */
function readUrl(rawInput: string, index: number): string {
  const url = URL.parse(rawInput.includes('://') ? rawInput : `nats://${rawInput}`);
  const isBare = url && url.hostname !== '' && /^\/?$/.test(url.pathname + url.search + url.hash);
  if (isBare && ['nats:', 'tls:'].includes(url.protocol) && canDecode(`${url.username}:${url.password}`))
    return url.href;
  throw misuse(
    `Address ${index + 1} of --nats is not like nats://HOST:PORT or tls://USER:PASSWORD@HOST:PORT. In a password, write any of , / ? # % or a space in percent-encoding, such as %2F for /.`,
  );
}

function readMonitor(rawInput: string, index: number): string {
  const url = URL.parse(rawInput.includes('://') ? rawInput : `http://${rawInput}`);
  // People paste the page that they were looking at.
  if (url && ['http:', 'https:'].includes(url.protocol) && url.username + url.password === '')
    return url.origin + url.pathname.replace(/\/(?:varz|jsz|healthz)?\/?$/, '');
  throw misuse(`Address ${index + 1} of --nats-monitor is not like http://HOST:8222.`);
}

const splitList = (rawInput: string): string[] => rawInput.split(/[\s,]+/).filter(Boolean);

function readCount(flag: string, rawInput: string | undefined, most: number): number | undefined {
  const count = wholeNumber(flag, rawInput);
  if (count === undefined || (count >= 1 && count <= most)) return count;
  throw misuse(`${flag} takes a number from 1 to ${most}, not ${count}.`);
}

type Given = Invocation<[], typeof natsOptions>['options'];

export function readNatsOptions(given: Given): NatsOptions | undefined {
  const rawInput = given.nats.length > 0 ? given.nats.join(',') : (process.env.INTRAY_RELAY_NATS ?? '');
  const urls = splitList(rawInput).map(readUrl);
  const monitors = splitList(given.natsMonitor.join(',')).map(readMonitor);
  if (monitors.length > 0 && given.natsAllowUnflushed)
    throw misuse('--nats-allow-unflushed skips the check that --nats-monitor asks for. Give one of them.');
  const settings = {
    creds: given.natsCreds && pathFrom(given.natsCreds),
    ca: given.natsCa && pathFrom(given.natsCa),
    cert: given.natsCert && pathFrom(given.natsCert),
    key: given.natsKey && pathFrom(given.natsKey),
    monitors: monitors.length > 0 ? monitors : undefined,
    replicas: readCount('--nats-replicas', given.natsReplicas, MOST_REPLICAS),
    shards: readCount('--nats-shards', given.natsShards, MOST_SHARDS),
  };
  if ((settings.cert === undefined) !== (settings.key === undefined))
    throw misuse('--nats-cert and --nats-key go together.');
  if (urls.length > 0) return { urls, ...settings };
  // An unset shell variable must not quietly start a second relay on a folder.
  if (
    given.nats.length > 0 ||
    given.natsAllowUnflushed ||
    Object.values(settings).some((value) => value !== undefined)
  )
    throw misuse('Name the NATS servers with --nats URL, or set INTRAY_RELAY_NATS.');
  return undefined;
}

/** For a command that writes mail, which must not be lost once it is acknowledged. */
export function readNatsOptionsForMail(given: Given): NatsOptions | undefined {
  const nats = readNatsOptions(given);
  if (!nats || nats.monitors || given.natsAllowUnflushed) return nats;
  throw misuse(
    "A power cut loses acknowledged mail unless each NATS server has `sync_interval: always`. Name every server's monitoring port with --nats-monitor URL,… to have that checked, or accept the risk with --nats-allow-unflushed.",
  );
}
