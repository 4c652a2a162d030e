// Reads another agent's answer as it arrives: one JSON body, or a stream of events. Its files go to the file store.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { formatBytes, KB, MB } from '../../shared/limits.ts';
import { createKeyedSemaphore } from '../../shared/keyed-semaphore.ts';
import { JsonStreamParser } from '../codecs/json-stream.ts';
import type { Json } from '../model/a2a-types.ts';
import type { FileStore } from '../model/files.ts';

/** The limits on one answer or event. They allow for a reply that is in the status, the history and an artifact. */
const ANSWER_LIMITS = { bytesBesideFiles: 16 * MB, values: 400_000 };
/** Parsing this many bytes of tiny values takes a few milliseconds. */
const STEP_BYTES = 16 * KB;
const SMALL_ANSWER_BYTES = 256 * KB;
const LARGE_ANSWERS_AT_ONCE = { origin: 1, all: 3 };
/** Memory belongs to the process, so the outbox and every responder share this budget. */
const withPermits = createKeyedSemaphore();

/** Where a task, a message or an event has a file's base64, in every version and binding. */
const FILE_PATH = new RegExp(
  '^(?:/result)?(?:/task|/statusUpdate|/artifactUpdate)?' +
    String.raw`(?:/message|/msg|/status/message|/history/\d+|/artifacts/\d+|/artifact)?` +
    String.raw`/(?:parts|content)/\d+/(?:raw|file/bytes|file/fileWithBytes)$`,
);
const NEWLINE = 0x0a;
const DATA_FIELD = 'data:';

type Chunks = AsyncIterator<Uint8Array, void>;

/** Returns undefined for a body of white space. A large body waits for its turn, and the socket holds the sender back. */
export async function readAnswer(
  chunks: Chunks,
  origin: string,
  files: FileStore,
): Promise<Json | undefined> {
  const parser = new JsonStreamParser(files, { filePath: FILE_PATH, mostValues: ANSWER_LIMITS.values });
  let bytes = 0;
  let isBlank = true;

  /** Resolves to whether the body has ended. */
  async function readUpTo(most: number): Promise<boolean> {
    while (bytes <= most) {
      const { done, value: chunk } = await chunks.next();
      if (done) return true;
      isBlank &&= chunk.every((byte) => byte <= 0x20);
      bytes += chunk.length;
      for (let at = 0; at < chunk.length; at += STEP_BYTES) {
        await parser.write(chunk.subarray(at, at + STEP_BYTES));
        if (chunk.length > STEP_BYTES) await yieldToEventLoop();
      }
      if (bytes - parser.fileCharacters > ANSWER_LIMITS.bytesBesideFiles)
        throw new Error(
          `Beside its files, it is over the limit of ${formatBytes(ANSWER_LIMITS.bytesBesideFiles)}.`,
        );
    }
    return false;
  }

  if (!(await readUpTo(SMALL_ANSWER_BYTES)))
    await withPermits(
      [
        [origin, LARGE_ANSWERS_AT_ONCE.origin],
        ['all', LARGE_ANSWERS_AT_ONCE.all],
      ],
      () => readUpTo(Infinity),
    );
  return isBlank ? undefined : parser.end();
}

/** Yields the bytes of `data` lines without waiting for a line's end, and null at the end of each event. */
async function* dataOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Uint8Array | null, void> {
  /** The first bytes of the line, up to the length of the field's name. */
  let head = '';
  for await (const chunk of chunks)
    for (let at = 0; at < chunk.length;) {
      const newline = chunk.indexOf(NEWLINE, at);
      const end = newline < 0 ? chunk.length : newline + 1;
      const headEnd = Math.min(at + DATA_FIELD.length - head.length, end);
      head += chunk.toString('latin1', at, headEnd);
      if (head === DATA_FIELD) yield chunk.subarray(headEnd, end);
      else if (head === '\n' || head === '\r\n') yield null;
      if (newline >= 0) head = '';
      at = end;
    }
}

export async function* readEvents(
  chunks: AsyncIterable<Buffer>,
  origin: string,
  files: FileStore,
): AsyncGenerator<Json> {
  const data = dataOf(chunks);
  let isOpen = true;
  const oneEvent: Chunks = {
    async next() {
      const { done, value } = await data.next();
      isOpen = !done;
      return value ? { value } : { done: true, value: undefined };
    },
  };
  do {
    const event = await readAnswer(oneEvent, origin, files);
    if (event !== undefined) yield event;
    await yieldToEventLoop();
  } while (isOpen);
}
