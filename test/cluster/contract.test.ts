import { afterAll, beforeAll } from 'vitest';
import { closeCluster } from '../../src/relay/store/router.ts';
import { clusterContract } from '../relay/contract.ts';
import { startNatsServers } from './nats-servers.ts';
import { openTestCluster } from './nodes.ts';

// Three servers, since one alone makes compare-and-set easier than it is.
let started: Awaited<ReturnType<typeof startNatsServers>>;
beforeAll(async () => void (started = await startNatsServers(3)));
afterAll(() => started.stop());

clusterContract({
  name: 'NATS',
  hasSeveralNodes: true,
  async start() {
    let opened = 0;
    const open = () => openTestCluster({ urls: [started.urls[opened++ % 3]], shards: 2 });
    const cleaner = await open();
    for (const prefix of ['handle.', 'owner.']) await cleaner.store.clear(prefix);
    await closeCluster(cleaner);
    return open;
  },
});
