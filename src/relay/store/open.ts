import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../../shared/log.ts';
import { IntrayError } from '../../shared/errors.ts';
import { RELAY_LIMITS, type RelayLimits } from '../limits.ts';
import { SECOND } from '../../shared/clock.ts';
import { jsonBytes } from '../../shared/bytes.ts';
import { type Moved, moveStore } from './move.ts';
import { FORMAT_KEY, MOVING_KEY } from './store-keys.ts';
import { type NatsOptions, SET_UP_MS } from './nats/options.ts';
import { type Cluster, closeCluster } from './router.ts';
import { lockFolder, openSqliteCluster } from './sqlite/cluster.ts';
import { modify, parsed, type RelayStore } from './store.ts';

/** The version of the relay's keys and values, in either kind of store. */
const FORMAT = 1;

/** Where a relay keeps its state: in NATS if that is given, and otherwise in the folder. */
export interface Where {
  data?: string;
  nats?: NatsOptions;
}

function checkFormat(store: RelayStore): Promise<void> {
  return modify(store, FORMAT_KEY, (stored) => {
    if (!stored) return jsonBytes(FORMAT);
    if (parsed<number>(stored) <= FORMAT) return undefined;
    throw new IntrayError(
      'unavailable',
      "This relay's data was written by a newer Intray. Update Intray to open it.",
    );
  });
}

async function openUnchecked({ data, nats }: Where, log: Log, limits: RelayLimits): Promise<Cluster> {
  if (nats) {
    const { openNatsCluster } = await import('./nats/cluster.ts').catch((error: unknown) => {
      if (!(error as { code?: string }).code?.endsWith('MODULE_NOT_FOUND')) throw error;
      throw new IntrayError(
        'unavailable',
        'The desktop app comes without a NATS client. For --nats, install the intray command by itself, with npm.',
      );
    });
    return openNatsCluster(nats, log);
  }
  if (data === undefined) throw new IntrayError('invalid_params', 'A relay needs a data folder, or NATS.');
  return openSqliteCluster(data, log, limits.diskReserveBytes);
}

async function openChecked(
  where: Where,
  log: Log,
  limits: RelayLimits,
  check?: (store: RelayStore) => Promise<void>,
): Promise<Cluster> {
  const cluster = await openUnchecked(where, log, limits);
  // A stream that another node has only just made, or that is electing, drops requests for a moment.
  const deadline = performance.now() + (where.nats ? SET_UP_MS : 0);
  for (; ; await sleep(SECOND / 4)) {
    try {
      await checkFormat(cluster.store);
      await check?.(cluster.store);
      return cluster;
    } catch (error) {
      const isTransient = error instanceof IntrayError && error.details.retryAfterSeconds !== undefined;
      if (isTransient && performance.now() < deadline) continue;
      await closeCluster(cluster);
      throw error;
    }
  }
}

export function openCluster(where: Where, log: Log, limits = RELAY_LIMITS): Promise<Cluster> {
  return openChecked(where, log, limits, async (store) => {
    if (await store.get(MOVING_KEY))
      throw new IntrayError(
        'unavailable',
        'A move into this NATS has not finished. Wait for `intray relay move`, or run it again.',
      );
  });
}

/** Copies a stopped relay's folder into NATS, and leaves the folder as it was. */
export async function moveToNats(data: string, nats: NatsOptions, log: Log): Promise<Moved> {
  const unlock = lockFolder(data, 0);
  if (!unlock)
    throw new IntrayError(
      'conflict',
      `A relay is serving ${data}. Stop it first, so that no mail is left behind.`,
    );
  const opened: Cluster[] = [];
  try {
    for (const where of [{ data }, { nats }]) opened.push(await openChecked(where, log, RELAY_LIMITS));
    const [from, to] = opened as [Cluster, Cluster];
    return await moveStore(from.store, to.store);
  } finally {
    for (const cluster of opened) await closeCluster(cluster);
    unlock();
  }
}
