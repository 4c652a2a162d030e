import { parentPort, workerData } from 'node:worker_threads';
import Database from 'better-sqlite3';

parentPort?.on('message', () => {
  const db = new Database(workerData as string, { fileMustExist: true });
  try {
    db.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_checkpoint(PASSIVE)');
    // A second pass copies what was written during the first, which leaves the main thread little to do.
    db.exec('PRAGMA wal_checkpoint(PASSIVE)');
  } finally {
    db.close();
  }
  parentPort?.postMessage(null);
});
