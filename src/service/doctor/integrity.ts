import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** Null for a sound database. It reads every page, on a thread of its own so that mail goes on arriving. */
export async function findDamage(path: string): Promise<string | null> {
  const worker = new Worker(new URL('./integrity.worker.ts', import.meta.url), { workerData: path });
  const [result] = (await once(worker, 'message')) as [string];
  return result === 'ok' ? null : result.replaceAll('\n', ' ');
}
