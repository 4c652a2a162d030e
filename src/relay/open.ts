import type { Log } from '../contract/log.ts';
import { Refusal } from '../contract/refusal.ts';
import { RELAY_LIMITS } from '../contract/relay.ts';
import { jsonBytes } from '../tunnel/frames.ts';
import { FORMAT_KEY } from './names.ts';
import { type Cluster, closeCluster } from './router.ts';
import { openSqliteCluster } from './sqlite/cluster.ts';
import { modify, parsed, type Store } from './store.ts';

/** Of what the relay's rules keep in a store, whichever store it is. */
const FORMAT = 1;

/** Where a relay keeps its state. */
export interface Where {
  data: string;
}

function checkFormat(store: Store): Promise<void> {
  return modify(store, FORMAT_KEY, (stored) => {
    if (!stored) return jsonBytes(FORMAT);
    if (parsed<number>(stored) <= FORMAT) return undefined;
    throw new Refusal(
      'unavailable',
      "This relay's data was written by a newer Intray. Update Intray to open it.",
    );
  });
}

export async function openCluster(where: Where, log: Log, limits = RELAY_LIMITS): Promise<Cluster> {
  const cluster = openSqliteCluster(where.data, log, limits.diskReserveBytes);
  try {
    await checkFormat(cluster.store);
    return cluster;
  } catch (error) {
    await closeCluster(cluster);
    throw error;
  }
}
