// The owner's backup and export procedures.
import { stat } from 'node:fs/promises';
import { IntrayError } from '../../shared/errors.ts';
import type { Handlers } from '../core/handlers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { requireTask, readThread } from '../tasks/rows.ts';
import { writeToDestination } from './destination.ts';
import { runJob, type JobOptions } from './job.ts';
import { markdownPage } from './markdown.ts';
import { cleanPassphrase } from './passphrase.ts';
import { clearWorkspace, withCopyPath } from './workspace.ts';

export function backupHandlers(core: TaskCore): Handlers<`backup.${string}` | `export.${string}`> {
  const { home, store, settings, ownerEvents, lifecycle, log } = core;
  const inboxPath = store.db.name;
  const stopping = new AbortController();
  const running = new Map<string, Promise<unknown>>();
  const cleared = clearWorkspace(home).catch((error: unknown) =>
    log.warn({ err: error }, 'an unfinished backup could not be removed'),
  );
  lifecycle.onStop(async () => {
    stopping.abort();
    await Promise.allSettled([cleared, ...running.values()]);
  });

  /** Runs at most one job of each kind, and aborts it if its caller disconnects or the service stops. */
  function supervise<Result>(
    job: 'backup' | 'export',
    disconnected: AbortSignal | undefined,
    work: (options: JobOptions) => Promise<Result>,
  ): Promise<Result> {
    if (running.has(job))
      throw new IntrayError('conflict', `Another ${job} is being written. Try again when it is done.`);
    const options: JobOptions = {
      signal: AbortSignal.any(disconnected ? [stopping.signal, disconnected] : [stopping.signal]),
      onProgress: (done, total) => ownerEvents.emit({ type: 'progress', job, done, total }),
    };
    const finished = cleared.then(() => work(options)).finally(() => running.delete(job));
    running.set(job, finished);
    return finished;
  }

  return {
    async 'backup.write'({ passphrase: given, ...destination }, { signal }) {
      const passphrase = cleanPassphrase(given);
      await supervise('backup', signal, (options) =>
        writeToDestination(home, destination, (backupPath) =>
          withCopyPath(home, (snapshotPath) =>
            runJob({ kind: 'backup', inboxPath, snapshotPath, backupPath, passphrase }, options),
          ),
        ),
      );
      return { path: destination.path, bytes: (await stat(destination.path)).size };
    },

    'export.all': async (destination, { signal }) => ({
      path: destination.path,
      tasks: await supervise('export', signal, (options) =>
        writeToDestination(home, destination, (exportPath) =>
          runJob({ kind: 'export', inboxPath, exportPath }, options),
        ),
      ),
    }),

    'export.thread'({ id, cursor }) {
      const thread = readThread(store, requireTask(store, id), Number.MAX_SAFE_INTEGER);
      return markdownPage(store, thread, settings.get().handle, cursor);
    },
  };
}
