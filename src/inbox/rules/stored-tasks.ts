// Reads a stored task into the form that rules are matched against.
import type { Message } from '../../a2a/model/a2a-types.ts';
import { INTRODUCTIONS_EXTENSION } from '../../a2a/model/introductions.ts';
import { readJson } from '../../shared/json.ts';
import type { Reader } from '../../sqlite/store.ts';
import { type Candidate, searchable } from '../search/matcher.ts';
import { hasFile } from '../tasks/files.ts';
import { RANK_OF, type TaskRow } from '../tasks/rows.ts';

type Received = Pick<Message, 'parts' | 'metadata'> & { at: number };

function readReceived({ sql }: Reader, task: TaskRow, limit: number): Received[] {
  return sql<{ at: number; message: string }>(
    `SELECT at, message FROM entries WHERE taskSeq = ? AND side = 'them' AND message NOT NULL ORDER BY seq LIMIT ?`,
  )
    .all(task.seq, limit)
    .map(({ at, message }) => ({ ...(readJson(message) as Message), at }));
}

function candidateOf({ sql }: Reader, task: TaskRow, received: readonly Received[]): Candidate {
  return {
    task,
    labelKeys: sql<string>('SELECT key FROM taskLabels CROSS JOIN labels ON id = labelId WHERE taskSeq = ?')
      .pluck()
      .all(task.seq),
    messages: received.map(({ parts, at }) => searchable(parts, task.subject, at)),
  };
}

/** A task that has waited for its rules, with all that its sender has written meanwhile. */
export function readWithFollowUps(store: Reader, task: TaskRow): Candidate {
  return candidateOf(store, task, readReceived(store, task, task.messages));
}

/** The task as it arrived, as far as that is known. A request to connect gives no result, since rules skip it. */
export function readAsNew(store: Reader, task: TaskRow): Candidate | undefined {
  const received = readReceived(store, task, 1);
  if (received[0]?.metadata?.[INTRODUCTIONS_EXTENSION]) return undefined;
  const isRequest = store
    .sql(`SELECT 1 FROM contacts WHERE id = ? AND trust <> 'trusted'`)
    .get(task.contactId);
  const hasFindings = store
    .sql<number>('SELECT findings NOT NULL FROM entries WHERE taskSeq = ? ORDER BY seq')
    .pluck()
    .get(task.seq);
  const asNew: TaskRow = {
    ...task,
    state: 'submitted',
    bucket: isRequest ? 'requests' : 'waiting',
    unread: 1,
    priority: RANK_OF.normal,
    flagged: hasFindings ? 1 : 0,
    hasFiles: hasFile(received[0]?.parts ?? []) ? 1 : 0,
  };
  return { ...candidateOf(store, asNew, received), labelKeys: [] };
}
