import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { onTestFinished } from 'vitest';
import { relayLog } from '../../src/relay/log.ts';
import { openNatsCluster } from '../../src/relay/store/nats/cluster.ts';
import type { NatsOptions } from '../../src/relay/store/nats/options.ts';
import { closeCluster } from '../../src/relay/store/router.ts';
import { createTestClock } from '../support/clock.ts';
import { startTestRelay } from '../support/relay.ts';
import { startNatsServers } from './nats-servers.ts';

/** Stopped when the test ends. */
export async function startNats(count = 1, settings = '', unflushed: string[] = []) {
  const started = await startNatsServers(count, settings, unflushed);
  onTestFinished(() => started.stop());
  return { ...started, nats: { urls: started.urls, shards: 2 } };
}

export async function openTestCluster(nats: NatsOptions) {
  const cluster = await openNatsCluster(nats, relayLog({ write() {} }));
  onTestFinished(() => closeCluster(cluster));
  return cluster;
}

/** A client of NATS that is not a relay. */
export async function connectDirectly(urls: string[]) {
  const client = await connect({ servers: urls });
  onTestFinished(() => client.close());
  return { client, manager: await jetstreamManager(client, { checkAPI: false }) };
}

/** Callers use `front`, and laptops dial `home`. */
export async function startTwoNodes({
  clock = createTestClock(),
  ...options
}: Parameters<typeof startTestRelay>[0] = {}) {
  const { nats, servers } = await startNats();
  const front = await startTestRelay({ ...options, clock, nats });
  const home = await startTestRelay({ ...options, clock, nats, publicUrl: front.url });
  return { front, home, base: front.url, nats, server: servers[0] };
}
