import type { Core } from '../core/core.ts';
import { createDirectory, type DirectoryCore } from '../directory/directory.ts';
import { type Changes, createChanges } from './changes.ts';
import { createEndings, type Endings } from './endings.ts';
import { createPendingAnswers, type PendingAnswers } from './pending-answers.ts';
import { createStreams, type Streams } from './streams.ts';
import { createFiles, type Files } from '../files/file-store.ts';

/** What a feature that works on tasks is built on. */
export interface TaskCore extends DirectoryCore {
  files: Files;
  changes: Changes;
  endings: Endings;
  streams: Streams;
  pending: PendingAnswers;
}

export function createTaskCore(core: Core): TaskCore {
  const changes = createChanges(core.store, core.clock);
  const files = createFiles(core);
  const directory = createDirectory(core);
  const endings = createEndings({ ...core, directory });
  return {
    ...core,
    files,
    changes,
    directory,
    endings,
    streams: createStreams(core, changes, endings),
    pending: createPendingAnswers(core, files, changes),
  };
}
