import { stat } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { IntrayError } from '../../shared/errors.ts';
import type { Handlers } from '../core/handlers.ts';
import type { TaskCore } from '../tasks/task-core.ts';
import { requireTask, threadOf } from '../tasks/rows.ts';
import { detailOf } from '../tasks/views.ts';
import { writeWhole } from './destination.ts';
import { runJob, type Watching } from './job.ts';
import { taskMarkdown } from './markdown.ts';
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

  /** One of each job at a time. It stops if its caller goes or the service does. */
  function supervise<Result>(
    job: 'backup' | 'export',
    gone: AbortSignal | undefined,
    work: (watching: Watching) => Promise<Result>,
  ): Promise<Result> {
    if (running.has(job))
      throw new IntrayError('conflict', `Another ${job} is being written. Try again when it is done.`);
    const watching: Watching = {
      signal: AbortSignal.any(gone ? [stopping.signal, gone] : [stopping.signal]),
      onProgress: (done, total) => ownerEvents.emit({ type: 'progress', job, done, total }),
    };
    const finished = cleared.then(() => work(watching)).finally(() => running.delete(job));
    running.set(job, finished);
    return finished;
  }

  return {
    async 'backup.write'({ passphrase: typed, ...destination }, { signal }) {
      const passphrase = cleanPassphrase(typed);
      await supervise('backup', signal, (watching) =>
        writeWhole(home, destination, (backupPath) =>
          withCopyPath(home, (snapshotPath) =>
            runJob({ kind: 'backup', inboxPath, snapshotPath, backupPath, passphrase }, watching),
          ),
        ),
      );
      return { path: destination.path, bytes: (await stat(destination.path)).size };
    },

    'export.all': async (destination, { signal }) => ({
      path: destination.path,
      tasks: await supervise('export', signal, (watching) =>
        writeWhole(home, destination, (exportPath) =>
          runJob({ kind: 'export', inboxPath, exportPath }, watching),
        ),
      ),
    }),

    async 'export.thread'({ id }) {
      const sections: string[] = [];
      for (const task of threadOf(store, requireTask(store, id), Number.MAX_SAFE_INTEGER)) {
        sections.push(taskMarkdown(detailOf(store, task), settings.get().handle));
        await nextTurn();
      }
      return { markdown: sections.join('\n') };
    },
  };
}
