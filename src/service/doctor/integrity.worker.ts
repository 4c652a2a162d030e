import { parentPort, workerData } from 'node:worker_threads';
import Database from 'better-sqlite3';
import { messageOf } from '../../shared/errors.ts';

function verdictOn(path: string): unknown {
  const db = new Database(path, { readonly: true });
  try {
    return db.pragma('integrity_check(1)', { simple: true });
  } catch (error) {
    return messageOf(error);
  } finally {
    db.close();
  }
}

parentPort?.postMessage(verdictOn(workerData as string));
