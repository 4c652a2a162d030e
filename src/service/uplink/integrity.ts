import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';

// As text, so that it needs no file of its own in any of the bundles.
const CHECK = `
const { parentPort, workerData: { driver, path } } = require('node:worker_threads');
const db = new (require(driver))(path, { readonly: true });
try {
  parentPort.postMessage(db.pragma('integrity_check(1)', { simple: true }));
} catch (error) {
  parentPort.postMessage(error.message);
} finally {
  db.close();
}`;

/** Null for a sound database. It reads every page, on a thread of its own so that mail goes on arriving. */
export async function findDamage(path: string): Promise<string | null> {
  const driver = createRequire(import.meta.url).resolve('better-sqlite3');
  const worker = new Worker(CHECK, { eval: true, execArgv: [], workerData: { driver, path } });
  const [verdict] = (await once(worker, 'message')) as [string];
  return verdict === 'ok' ? null : verdict.replaceAll('\n', ' ');
}
