import { parentPort, workerData } from 'node:worker_threads';
import { IntrayError } from '../../shared/errors.ts';
import { pack, unpack } from './archive.ts';
import type { BackupJob, News } from './job.ts';
import { exportTasks } from './json-lines.ts';

const REPORT_EVERY_MS = 100;

const tell = (news: News): void => parentPort?.postMessage(news);

let reportedAt = -Infinity;
function report(share: number): void {
  if (performance.now() - reportedAt < REPORT_EVERY_MS) return;
  reportedAt = performance.now();
  tell({ share });
}

function run(job: BackupJob): Promise<number | void> {
  if (job.kind === 'backup') return pack(job, report);
  return job.kind === 'restore' ? unpack(job, report) : exportTasks(job, report);
}

// An error would lose its class and fields on the way to the other thread.
run(workerData as BackupJob).then(
  (count) => tell({ count: count ?? 0 }),
  (error: NodeJS.ErrnoException) =>
    tell(
      error instanceof IntrayError
        ? { refusal: error.toJSON() }
        : { fault: { message: error.message, code: error.code } },
    ),
);
