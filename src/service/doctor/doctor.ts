// Tries each thing that the address depends on, and names what is broken.
import { stat, statfs } from 'node:fs/promises';
import { formatBytes, LIMITS, MB } from '../../shared/limits.ts';
import { messageOf } from '../../shared/errors.ts';
import { RESUME_HINT } from '../../shared/owner-text.ts';
import type { Check, RelayStatus } from '../../contract/relay.ts';
import { MINUTE, SECOND } from '../../shared/clock.ts';
import type { HandlerContext } from '../../inbox/core/handlers.ts';
import { findAgent } from '../../inbox/directory/agents.ts';
import type { Inbox } from '../../inbox/inbox.ts';
import { createGuardedClient } from '../../shared/http/guarded-client.ts';
import { systemLookup } from '../../shared/http/open-socket.ts';
import { findDamage } from './integrity.ts';
import { passesStreams } from './stream-check.ts';
import type { UplinkSession } from '../uplink/session.ts';

const PROBE_MS = 10 * SECOND;
/** Room for the largest request, which is written twice on its way into the database. */
const LOW_DISK_BYTES = 8 * LIMITS.requestBytes;
const CLOCK_SKEW_MS = 5 * MINUTE;

type CheckResult = Omit<Check, 'name'>;

const fine = (detail: string, hint?: string): CheckResult => ({ ok: true, detail, hint });
const broken = (detail: string, hint?: string): CheckResult => ({ ok: false, detail, hint });
const size = (bytes: number): string =>
  bytes < 1024 * MB ? formatBytes(bytes) : `${(bytes / (1024 * MB)).toFixed(1)} GB`;

async function checkDatabase({ store }: Inbox): Promise<CheckResult> {
  const path = store.db.name;
  const damage = await findDamage(path);
  if (damage === null) return fine(`Every page is sound (${size((await stat(path)).size)}).`);
  return broken(`${path} is damaged: ${damage}. Restore a backup.`, 'Quit Intray, and run `intray restore`.');
}

async function checkDisk({ home }: Inbox): Promise<CheckResult> {
  const { bavail, bsize } = await statfs(home);
  const free = bavail * bsize;
  if (free >= LOW_DISK_BYTES) return fine(`${size(free)} free.`);
  return broken(
    `Only ${size(free)} is free on the disk that holds ${home}. Tasks are refused once it is full.`,
  );
}

/** Lists tasks as the owner, which stores nothing, and which only this inbox itself can answer. */
async function checkAddress(
  inbox: Inbox,
  context: HandlerContext,
  address: string,
  hint: string,
  { isOwnTunnel = false } = {},
): Promise<CheckResult> {
  const { token } = await inbox.handlers['keys.ownerToken']({ seconds: 600 }, context);
  const client = createGuardedClient(systemLookup);
  const get = (url: string, init: RequestInit): Promise<Response> =>
    client.fetch(new URL(url), init, [new URL(url).hostname]);
  const startedAt = performance.now();
  try {
    const response = await get(`${address}tasks?pageSize=1&historyLength=0`, {
      headers: { authorization: `Bearer ${token}` },
      signal: AbortSignal.timeout(PROBE_MS),
    });
    const answer = (await response.json().catch(() => null)) as {
      tasks?: unknown;
      error?: { message?: string };
    } | null;
    const skew = Math.abs(Date.parse(response.headers.get('date') ?? '') - inbox.clock.now());
    if (skew > CLOCK_SKEW_MS)
      return broken(
        `The clock at ${address} is ${Math.round(skew / MINUTE)} minutes from this computer's, so times and expiries will be wrong. Set whichever is off.`,
      );
    const tookMs = Math.ceil(performance.now() - startedAt);
    if (answer?.tasks && isOwnTunnel && !(await passesStreams(address, get)))
      return broken(
        `${address} reaches this inbox but holds streams back, so a caller who streams sees nothing until the task ends. Turn off your tunnel's buffering, or use a relay.`,
      );
    if (answer?.tasks) return fine(`${address} reached this inbox in ${tookMs} ms.`);
    return broken(
      `${address} answered HTTP ${response.status}, not from this inbox. ${answer?.error?.message ?? ''} ${hint}`.replace(
        '  ',
        ' ',
      ),
    );
  } catch (error) {
    return broken(`${address} cannot be reached: ${messageOf((error as Error).cause ?? error)}. ${hint}`);
  } finally {
    await client.close();
  }
}

function checkRelay({ state, url, roundTripMs, problem, behind }: RelayStatus): CheckResult {
  if (state === 'none')
    return fine(
      'None, so nothing is received while this computer is off. Add one in Settings.',
      'Or run `intray connect`.',
    );
  if (state === 'connected') return fine(`Connected to ${url}, with a round trip of ${roundTripMs} ms.`);
  return broken(problem ?? `Still connecting to ${url}.`, behind ? RESUME_HINT : undefined);
}

function checkHeldMail({ backlog, stuckCount }: UplinkSession): CheckResult {
  if (stuckCount > 0)
    return broken(
      `The relay holds mail that this inbox could not take (${stuckCount}). Make room on the disk.`,
    );
  return fine(backlog ? `Being collected: ${backlog.done} of ${backlog.total}.` : 'All collected.');
}

function checkReplies({ state, unpublished }: RelayStatus, session: UplinkSession | undefined): CheckResult {
  if (unpublished === 0) return fine('The relay has your latest replies.');
  const problem = state === 'connected' ? session?.publisher?.problem : 'They go once it is connected.';
  return problem
    ? broken(`The relay lacks your latest changes (${unpublished}). ${problem}`)
    : fine(`On their way to the relay (${unpublished}).`);
}

export function examine(
  inbox: Inbox,
  context: HandlerContext,
  { status, session }: { status: RelayStatus; session: UplinkSession | undefined },
): Promise<Check[]> {
  const { slug } = findAgent(inbox.store);
  const publicAddress = inbox.directory.publicAddress(slug);
  const hasRelay = status.state !== 'none';
  const publicHint = hasRelay
    ? "If the relay is connected, ask its operator to check the relay's public address and proxy."
    : 'Check that your tunnel or proxy is running, and forwards to the local address.';
  const checks: [
    name: string,
    find: false | null | undefined | '' | (() => CheckResult | Promise<CheckResult>),
  ][] = [
    ['Database', () => checkDatabase(inbox)],
    ['Disk', () => checkDisk(inbox)],
    [
      'Local address',
      () => checkAddress(inbox, context, inbox.directory.localAddress(slug), 'Restart Intray.'),
    ],
    ['Relay', () => checkRelay(status)],
    // The other copy would answer there, and pass for this one.
    [
      'Public address',
      !status.behind &&
        publicAddress &&
        (() => checkAddress(inbox, context, publicAddress, publicHint, { isOwnTunnel: !hasRelay })),
    ],
    ['Held mail', session?.isConnected && (() => checkHeldMail(session))],
    ['Replies', hasRelay && !status.behind && (() => checkReplies(status, session))],
  ];
  const run = async (name: string, find: () => CheckResult | Promise<CheckResult>): Promise<Check> => {
    try {
      return { name, ...(await find()) };
    } catch (error) {
      return { name, ...broken(`This check could not run: ${messageOf(error)}`) };
    }
  };
  return Promise.all(checks.flatMap(([name, find]) => (find ? [run(name, find)] : [])));
}
