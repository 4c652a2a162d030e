import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { IntrayError, type ErrorJson } from '../../shared/errors.ts';
import type { Packing, Unpacking } from './archive.ts';
import type { Exporting } from './json-lines.ts';

export type BackupJob =
  | ({ kind: 'backup' } & Packing)
  | ({ kind: 'restore' } & Unpacking)
  | ({ kind: 'export' } & Exporting);

export type News =
  | { share: number }
  | { count: number }
  | { refusal: ErrorJson }
  | { fault: { message: string; code: string | undefined } };

export interface Watching {
  onProgress?: (done: number, total: number) => void;
  signal?: AbortSignal;
}

const PROGRESS_STEPS = 1000;

/**
 * Runs long work on a thread of its own: deriving age's key alone takes a second with no pause.
 * Gives the number of tasks, for an export. When this settles, the thread has let go of its files.
 */
export async function runJob(job: BackupJob, { onProgress, signal }: Watching): Promise<number> {
  const worker = new Worker(new URL('./job.worker.ts', import.meta.url), { workerData: job });
  try {
    onProgress?.(0, PROGRESS_STEPS);
    for await (const [news] of on(worker, 'message', { signal, close: ['exit'] }) as AsyncIterable<[News]>) {
      if ('refusal' in news) throw IntrayError.fromJSON(news.refusal);
      if ('fault' in news) throw Object.assign(new Error(news.fault.message), news.fault);
      onProgress?.(Math.floor(('share' in news ? news.share : 1) * PROGRESS_STEPS), PROGRESS_STEPS);
      if ('count' in news) return news.count;
    }
    throw new Error('its thread ended early');
  } catch (error) {
    throw signal?.aborted
      ? new IntrayError('unavailable', `The ${job.kind} was stopped before it was done.`)
      : error;
  } finally {
    await worker.terminate();
  }
}
