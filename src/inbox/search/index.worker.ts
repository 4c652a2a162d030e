import { parentPort, workerData } from 'node:worker_threads';
import { openWriter } from './writer.ts';

export type IndexCommand = { do: 'add' } | { do: 'purge'; seq: number } | { do: 'close' };

const { inboxPath, indexPath } = workerData as { inboxPath: string; indexPath: string };

/** An error ends the thread. SQLite's errors lose their message between threads, so each is rethrown as a plain Error. */
function withPlainErrors<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    throw Object.assign(new Error(message), { code });
  }
}

const writer = withPlainErrors(() => openWriter(inboxPath, indexPath));

parentPort?.on('message', (command: IndexCommand) => {
  if (command.do === 'close') {
    writer.close();
    parentPort?.close();
  } else
    parentPort?.postMessage(
      withPlainErrors(() => (command.do === 'add' ? writer.add() : writer.purge(command.seq))),
    );
});
