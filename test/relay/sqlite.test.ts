import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { relayLog } from '../../src/relay/log.ts';
import { closeCluster } from '../../src/relay/store/router.ts';
import { openSqliteCluster } from '../../src/relay/store/sqlite/cluster.ts';
import { startTestRelay } from '../support/relay.ts';
import { scratchFolder } from '../support/service.ts';
import { clusterContract } from './contract.ts';

clusterContract({
  name: 'SQLite',
  hasSeveralNodes: false,
  async start() {
    const folder = scratchFolder();
    return async () => {
      const cluster = openSqliteCluster(folder, relayLog({ write() {} }), 0);
      onTestFinished(() => closeCluster(cluster));
      return cluster;
    };
  },
});

test('a second relay on one folder is refused by name', async () => {
  const { data } = await startTestRelay();
  await expect(startTestRelay({ data })).rejects.toThrow(`Another relay is serving ${data}`);
});

test.each([
  ['tables', 'PRAGMA user_version = 99'],
  ['records', `UPDATE records SET value = CAST('99' AS BLOB) WHERE key = 'relay.format'`],
])("a newer Intray's %s are refused", async (_what, change) => {
  const relay = await startTestRelay();
  await relay.stop();
  new Database(join(relay.data, 'relay.db')).exec(change).close();
  await expect(relay.restart()).rejects.toThrow('written by a newer Intray');
});
