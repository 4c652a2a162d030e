// The worker thread that `runJob` starts for a backup, a restore or an export.
import { parentPort, workerData } from 'node:worker_threads';
import { IntrayError } from '../../shared/errors.ts';
import { pack, unpack } from './archive.ts';
import type { BackupJob, WorkerMessage } from './job.ts';
import { exportTasks } from './json-lines.ts';

const REPORT_EVERY_MS = 100;

const post = (message: WorkerMessage): void => parentPort?.postMessage(message);

let reportedAt = -Infinity;
function onProgress(fraction: number): void {
  if (performance.now() - reportedAt < REPORT_EVERY_MS) return;
  reportedAt = performance.now();
  post({ fraction });
}

function run(job: BackupJob): Promise<number | void> {
  if (job.kind === 'backup') return pack(job, onProgress);
  return job.kind === 'restore' ? unpack(job, onProgress) : exportTasks(job, onProgress);
}

// An error would lose its class and fields on the way to the other thread.
run(workerData as BackupJob).then(
  (count) => post({ count: count ?? 0 }),
  (error: NodeJS.ErrnoException) =>
    post(
      error instanceof IntrayError
        ? { error: error.toJSON() }
        : { unexpectedError: { message: error.message, code: error.code } },
    ),
);
