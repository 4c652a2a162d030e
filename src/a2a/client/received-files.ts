import type { FileRef, FileStore, FileWriter } from '../model/files.ts';

export interface ReceivedFiles extends FileStore {
  /** Gives up every file that was written through this store, but for those in `kept` or in use by now. */
  discard(kept?: readonly FileRef[]): void;
}

/** An answer often repeats a file or echoes one of ours. Such copies are erased as soon as the exchange is over. */
export function receivedFiles(files: FileStore): ReceivedFiles {
  const writers = new Map<FileWriter, number | undefined>();
  return {
    read: (ref) => files.read(ref),
    create() {
      const writer = files.create();
      writers.set(writer, undefined);
      return {
        ...writer,
        async end() {
          const ref = await writer.end();
          writers.set(writer, ref.file);
          return ref;
        },
      };
    },
    discard(kept = []) {
      for (const [writer, number] of writers) if (!kept.some(({ file }) => file === number)) writer.discard();
      writers.clear();
    },
  };
}
