import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { IntrayError, type ErrorJson } from '../../shared/errors.ts';
import type { PackOptions, UnpackOptions } from './archive.ts';
import type { ExportOptions } from './json-lines.ts';

export type BackupJob =
  | ({ kind: 'backup' } & PackOptions)
  | ({ kind: 'restore' } & UnpackOptions)
  | ({ kind: 'export' } & ExportOptions);

/** What the worker posts: progress, and then its result or an error. */
export type WorkerMessage =
  | { fraction: number }
  | { count: number }
  | { error: ErrorJson }
  | { unexpectedError: { message: string; code: string | undefined } };

export interface JobOptions {
  onProgress?: (done: number, total: number) => void;
  signal?: AbortSignal;
}

const PROGRESS_STEPS = 1000;

/**
 * Runs long work on a worker thread, because deriving age's key alone blocks for a second.
 * For an export, it gives the number of tasks. When it settles, the worker has closed its files.
 */
export async function runJob(job: BackupJob, { onProgress, signal }: JobOptions): Promise<number> {
  const worker = new Worker(new URL('./job.worker.ts', import.meta.url), { workerData: job });
  try {
    onProgress?.(0, PROGRESS_STEPS);
    const messages = on(worker, 'message', { signal, close: ['exit'] }) as AsyncIterable<[WorkerMessage]>;
    for await (const [message] of messages) {
      if ('error' in message) throw IntrayError.fromJSON(message.error);
      if ('unexpectedError' in message)
        throw Object.assign(new Error(message.unexpectedError.message), message.unexpectedError);
      const fraction = 'fraction' in message ? message.fraction : 1;
      onProgress?.(Math.floor(fraction * PROGRESS_STEPS), PROGRESS_STEPS);
      if ('count' in message) return message.count;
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
