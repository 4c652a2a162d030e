// Any number of nodes, which keep everything in JetStream and reach each other over NATS.
import type { ServerInfo } from '@nats-io/transport-node';
import type { Log } from '../../../shared/log.ts';
import type { Cluster } from '../router.ts';
import { Connection } from './connection.ts';
import { openShards } from './layout.ts';
import type { NatsOptions } from './options.ts';
import { NatsRouter } from './router.ts';
import { checkFlushing, checkVersion } from './server-checks.ts';
import { NatsStore } from './store.ts';

export async function openNatsCluster(
  options: NatsOptions,
  log: Log,
): Promise<Cluster & { store: NatsStore }> {
  const connection = await Connection.open(options, log);
  let users = 2;
  async function release(): Promise<void> {
    if (--users === 0) await connection.client.close();
  }
  try {
    const server = connection.client.info as ServerInfo;
    checkVersion(server);
    if (options.monitors) await checkFlushing(options.monitors, server);
    const router = new NatsRouter(connection, release);
    const shards = await openShards(connection, options);
    return { store: new NatsStore(connection, shards, log, release), router };
  } catch (error) {
    await connection.client.close();
    throw error;
  }
}
