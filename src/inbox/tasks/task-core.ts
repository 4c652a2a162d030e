import type { Core } from '../core/core.ts';
import { createDirectory, type DirectoryCore } from '../directory/directory.ts';
import { type Changes, createChanges } from './changes.ts';
import { createPendingAnswers, type PendingAnswers } from './pending-answers.ts';
import { createStreams, type Streams } from './streams.ts';
import { createFiles, type Files } from '../files/file-store.ts';

/** What a feature that works on tasks is built on. */
export interface TaskCore extends DirectoryCore {
  files: Files;
  changes: Changes;
  streams: Streams;
  pending: PendingAnswers;
}

export function createTaskCore(core: Core): TaskCore {
  const { store, clock } = core;
  const changes = createChanges(clock);
  const files = createFiles(core);
  return {
    ...core,
    files,
    changes,
    directory: createDirectory(core),
    streams: createStreams(store, clock, changes),
    pending: createPendingAnswers(core, files, changes),
  };
}
