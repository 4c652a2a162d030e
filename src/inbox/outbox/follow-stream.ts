// Reads the stream of a task that was sent, for its progress. A file, a key or an ending is left for a sync step to fetch.
import { LIMITS, MB } from '../../shared/limits.ts';
import type { Clock } from '../../shared/clock.ts';
import { isTerminalOrInterrupted } from '../../a2a/model/a2a-types.ts';
import {
  type GivenRemoteMessage,
  type RemoteEvent,
  type RemoteTask,
  sinceOurs,
} from '../../a2a/client/remote-task.ts';
import type { SentRow } from './rows.ts';

/** A status waits this long for the next, which shows whether it was a token. */
const STATUS_DELAY_MS = 250;
/** What one stream may keep in memory, as JSON. */
const KEPT_CHARACTERS = MB;

const isPlain = ({ parts }: GivenRemoteMessage): boolean =>
  parts.every((part) => ('text' in part ? part.text.length <= LIMITS.textCharacters : !('file' in part)));

const lengthOf = (value: object): number => JSON.stringify(value).length;

/** Resolves, however the stream ends, to the messages that it brought since the owner's last. */
export async function followStream(
  events: AsyncIterable<RemoteEvent>,
  row: SentRow,
  clock: Clock,
  merge: (remoteTask: RemoteTask) => void,
): Promise<GivenRemoteMessage[]> {
  let { lastStatus } = row;
  let history: GivenRemoteMessage[] = [];
  let room = KEPT_CHARACTERS;
  let latest: RemoteTask | undefined;
  let cancelTimer: (() => void) | undefined;

  function flush(): void {
    cancelTimer?.();
    if (latest) merge({ ...latest, history: [...history], artifacts: [] });
    [latest, cancelTimer] = [undefined, undefined];
  }

  try {
    for await (const event of events) {
      if (event.type === 'artifactUpdate' || event.type === 'message') continue;
      const { fingerprint, state, status } = event.task;
      if (event.type === 'task') {
        const earlier = sinceOurs(event.task.history).filter(({ id }) => id !== status?.id);
        if (earlier.every(isPlain) && lengthOf(earlier) < room) history = earlier;
      }
      if (status?.offeredKey) break;
      if (fingerprint === row.answeredStatus) continue;
      if (isTerminalOrInterrupted(state)) break;
      // Another Intray strips files from a status and adds `-status` to its id.
      const isWhole = !status || (isPlain(status) && !status.id.endsWith('-status'));
      const isNew = fingerprint !== lastStatus;
      if (isNew && (!isWhole || (room -= lengthOf(status ?? {})) < 0)) break;
      if (status && isWhole && state !== 'submitted' && (isNew || event.type === 'task'))
        history.push(status);
      if (!isNew) continue;
      lastStatus = fingerprint;
      latest = event.task;
      cancelTimer ??= clock.after(STATUS_DELAY_MS, flush);
    }
  } catch {
    // Servers refuse a stream for many reasons, such as that the task has just ended.
  }
  flush();
  return history;
}
